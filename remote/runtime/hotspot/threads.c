#include "runtime/hotspot/threads.h"

#define MAX_THREADS 100000
// A key in the memo is the thread pointer plus this. It is odd, so that no address that another plan uses equals it.
#define KEY_OFFSET 1

static void add_thread(struct mf_jvm_threads *threads, struct mf_jvm_reader *reader, uint64_t address, size_t age)
{
	uint64_t top = mf_jvm_get(reader, address, MF_JVM_THREAD_STACK_TOP);
	struct mf_java_thread thread = { { top - mf_jvm_get(reader, address, MF_JVM_THREAD_STACK_SIZE), top },
					 address,
					 age };
	reader->failed = reader->failed || !mf_vec_push(&threads->list, thread);
}

static int compare_threads(const void *a, const void *b)
{
	const struct mf_java_thread *left = a;
	const struct mf_java_thread *right = b;
	return left->stack.end != right->stack.end ? MF_COMPARE(left->stack.end, right->stack.end) :
						     MF_COMPARE(left->age, right->age);
}

// A thread that has attached itself and then ended stays in the JVM's list, and a newer thread may have its stack.
static void keep_newest_on_each_stack(struct mf_jvm_threads *threads)
{
	mf_vec_sort(&threads->list, compare_threads);
	size_t kept = 0;
	MF_EACH(thread, &threads->list)
		if (!kept || threads->list.items[kept - 1].stack.end != thread->stack.end)
			threads->list.items[kept++] = *thread;
	threads->list.count = kept;
	mf_span_sort(&threads->list);
}

static void list_threads(struct mf_jvm_threads *threads, struct mf_jvm_reader *reader)
{
	threads->list.count = 0;
	if (mf_jvm_has(reader, MF_JVM_THREAD_NEXT)) {
		for (uint64_t at = threads->head; at && threads->list.count < MF_MIN(threads->count, MAX_THREADS);
		     at = mf_jvm_get(reader, at, MF_JVM_THREAD_NEXT))
			add_thread(threads, reader, at, threads->list.count);
	} else {
		uint64_t count = mf_jvm_get(reader, threads->head, MF_JVM_LIST_LENGTH);
		uint64_t array = mf_jvm_get(reader, threads->head, MF_JVM_LIST_THREADS);
		for (size_t i = 0; i < MF_MIN(count, MAX_THREADS) && !reader->failed; i++)
			add_thread(threads, reader, mf_jvm_word(reader, array + i * MF_WORD), count - i);
	}
	keep_newest_on_each_stack(threads);
}

void mf_jvm_threads_refresh(struct mf_jvm_threads *threads, struct mf_jvm_reader reader, bool threads_changed)
{
	uint64_t count = mf_jvm_get(&reader, 0, MF_JVM_THREAD_COUNT);
	uint64_t head = mf_jvm_get(&reader, 0, MF_JVM_THREADS);
	uint64_t start = mf_now();
	threads->is_outdated |= threads_changed || count != threads->count || head != threads->head;
	// There may be thousands, and new ones in every round.
	if (!threads->is_outdated || (start < threads->rests_until && reader.memory->target->is_running))
		return;
	threads->count = count;
	threads->head = head;
	list_threads(threads, &reader);
	threads->is_outdated = false;
	threads->rests_until = mf_rest_until(start);
}

void mf_jvm_threads_free(struct mf_jvm_threads *threads)
{
	mf_vec_free(&threads->list);
}

void mf_jvm_plan_anchor(struct mf_jvm_threads *threads, struct mf_plan *plan)
{
	enum { KEY = MF_PLAN_FIRST_FREE, ANCHOR };
	mf_label end = mf_plan_label(plan);
	threads->memo = plan->memo;
	mf_plan_do(plan, MF_PLAN_SET, KEY, mf_variable_plus(MF_PLAN_THREAD_POINTER, KEY_OFFSET));
	mf_plan_do(plan, MF_PLAN_MIX, KEY, mf_variable(MF_PLAN_SERIAL));
	mf_plan_branch(plan, MF_PLAN_RECALL, ANCHOR, mf_variable(KEY), end);
	mf_plan_copy(plan, mf_variable(ANCHOR), sizeof(struct mf_jvm_anchor), end);
	mf_plan_place(plan, end);
}

void mf_jvm_copy_thread(const struct mf_jvm_threads *threads, struct mf_jvm_reader *reader,
			const struct mf_position *position, struct mf_jvm_copy *ret)
{
	uint64_t sp = position->registers.value[MF_SP];
	const struct mf_java_thread *thread = mf_span_find(&threads->list, sp);
	ret->anchors.count = 0;
	ret->missed_anchor = false;
	if (!thread)
		return;
	// Most walks do without the anchor, so its lack counts only once a walk has needed it.
	size_t misses = reader->memory->miss_count;
	uint64_t at = thread->address + mf_jvm_value(reader, MF_JVM_THREAD_ANCHOR);
	struct mf_jvm_anchor anchor = { mf_jvm_get(reader, at, MF_JVM_ANCHOR_SP),
					mf_jvm_get(reader, at, MF_JVM_ANCHOR_PC),
					mf_jvm_get(reader, at, MF_JVM_ANCHOR_FP) };
	ret->missed_anchor = reader->memory->miss_count != misses;
	mf_snapshot_forget_misses(reader->memory, misses);
	if (ret->missed_anchor)
		mf_memo_put(threads->memo, position->thread_pointer + KEY_OFFSET, at);
	// The JavaThread may have been freed since the listing, and be another thread's now.
	if (!reader->failed && anchor.sp > sp && anchor.sp < thread->stack.end)
		(void)mf_vec_push(&ret->anchors, anchor);
}

void mf_jvm_copy_call(const struct mf_jvm_layout *layout, struct mf_stack_reader stack, uint64_t call,
		      struct mf_jvm_copy *copy)
{
	uint64_t at = call + layout->of[MF_JVM_CALL_ANCHOR].value;
	uint64_t last = copy->anchors.count ? copy->anchors.items[copy->anchors.count - 1].sp : 0;
	struct mf_jvm_anchor anchor;
	// A walk may be repeated, and then meets the same calls again.
	if (stack.read(stack.arg, at + layout->of[MF_JVM_ANCHOR_SP].value, &anchor.sp) &&
	    anchor.sp > MF_MAX(call, last) &&
	    stack.read(stack.arg, at + layout->of[MF_JVM_ANCHOR_PC].value, &anchor.pc) &&
	    stack.read(stack.arg, at + layout->of[MF_JVM_ANCHOR_FP].value, &anchor.fp))
		(void)mf_vec_push(&copy->anchors, anchor);
}
