#include "runtime/cpython/collector.h"

#include "runtime/cpython/claims.h"
#include "target/code.h"

// The collector takes 2 to 6 kB, and the helpers for exceptions that PyGC_Collect also calls a few hundred bytes.
#define MIN_COLLECTOR_SIZE MF_KIB
// Copies that a compiler has specialised for constant arguments differ in size by less than this factor.
#define MAX_COPY_RATIO 2

static void add_callee(mf_callees *callees, struct mf_module *module, struct mf_span caller, uint64_t address)
{
	bool is_new = !mf_span_holds(caller, address) && mf_module_function_span(module, address).start == address;
	MF_EACH(known, callees)
		is_new &= *known != address;
	if (is_new && address)
		(void)mf_vec_push(callees, address);
}

// The functions of the same module that `function` calls or jumps to. The caller frees the list.
static mf_callees list_callees(struct mf_module *module, struct mf_span function)
{
	mf_callees callees = { 0 };
	struct mf_snapshot memory = { 0 };
	mf_snapshot_cache_present(&memory, module->file->target);
	struct mf_code_copy code = mf_copy_code(module->file->target, function);
	uint64_t next;
	uint64_t callee;
	for (size_t at = 0; mf_code_next_call(&code, &at, &next);)
		if (mf_follows_call(&memory, next, &callee))
			add_callee(&callees, module, function, callee);
	struct mf_jump jump;
	for (size_t at = 0; mf_code_next_true_jump(&code, &at, &jump);)
		add_callee(&callees, module, function, jump.target);
	free(code.bytes);
	mf_snapshot_free(&memory);
	mf_vec_sort(&callees, mf_compare_words);
	return callees;
}

static struct mf_span largest_callee(struct mf_module *module, struct mf_span function)
{
	struct mf_span largest = { 0 };
	mf_callees callees = list_callees(module, function);
	MF_EACH(callee, &callees) {
		struct mf_span span = mf_module_function_span(module, *callee);
		largest = mf_span_size(span) > mf_span_size(largest) ? span : largest;
	}
	mf_vec_free(&callees);
	return largest;
}

// Some versions have a small function in between, which also runs gc.callbacks.
static void seek(struct mf_collector *collector, struct mf_module *module)
{
	struct mf_span function = { 0 };
	struct mf_span between = { 0 };
	collector->was_sought = true;
	mf_callees callees = list_callees(module, mf_module_symbol(module, "PyGC_Collect"));
	MF_EACH(callee, &callees) {
		struct mf_span near = mf_module_function_span(module, *callee);
		struct mf_span far = largest_callee(module, near);
		struct mf_span larger = mf_span_size(far) > mf_span_size(near) ? far : near;
		if (mf_span_size(larger) > mf_span_size(function)) {
			function = larger;
			between = near;
		}
	}
	mf_vec_free(&callees);
	if (mf_span_size(function) < MIN_COLLECTOR_SIZE)
		return;
	collector->size = mf_span_size(function);
	collector->callees = list_callees(module, function);
	mf_function_parts_add(&collector->parts, module, function);
	mf_function_parts_add(&collector->parts, module, between);
}

// A copy calls most of the functions that the collector calls.
static bool is_copy(const struct mf_collector *collector, struct mf_module *module, struct mf_span function)
{
	uint64_t size = mf_span_size(function);
	if (size * MAX_COPY_RATIO < collector->size || size > collector->size * MAX_COPY_RATIO)
		return false;
	size_t shared = 0;
	mf_callees callees = list_callees(module, function);
	MF_EACH(callee, &callees)
		shared += bsearch(callee, collector->callees.items, collector->callees.count, sizeof *callee,
				  mf_compare_words) != NULL;
	mf_vec_free(&callees);
	return shared > collector->callees.count / 2;
}

static bool is_collector(struct mf_cpython *python, uint64_t address)
{
	struct mf_collector *collector = &python->collector;
	struct mf_module *module = mf_modules_find(python->modules, address);
	if (!module || module->file != python->runtime.module->file || !mf_module_load(module))
		return false;
	if (collector->callees.count && !mf_map_get(&collector->examined, address) &&
	    mf_map_put(&collector->examined, address, collector)) {
		struct mf_span function = mf_module_function_span(module, address);
		if (!mf_function_parts_find(&collector->parts, address) && is_copy(collector, module, function))
			mf_function_parts_add(&collector->parts, module, function);
	}
	return mf_function_parts_find(&collector->parts, address);
}

static void locate_among_native_frames(struct mf_cpython *python, const struct mf_native_stack *native,
				       struct mf_collection_place *ret)
{
	for (size_t i = 0; i < native->frames.count; i++) {
		const struct mf_native_frame *frame = &native->frames.items[i];
		if (is_collector(python, mf_code_address(frame->pc, frame->interrupted)))
			*ret = (struct mf_collection_place){ true, i + 1, 0 };
	}
}

static struct mf_span searched_stack(const struct mf_captured_thread *thread)
{
	return (struct mf_span){ thread->stack.start,
				 MF_MIN(thread->stack.end, thread->stack.start + MF_COLLECTOR_REACH) };
}

void mf_collector_copy_stack(const struct mf_captured_thread *thread, struct mf_snapshot *snapshot)
{
	if (mf_snapshot_reads_through(snapshot) && mf_span_size(thread->stack))
		mf_snapshot_add_window(snapshot, searched_stack(thread));
}

// The stack address of the innermost word that looks like a return address into the collector, or 0.
static uint64_t search_stack(struct mf_cpython *python, const struct mf_captured_thread *thread,
			     struct mf_snapshot *snapshot)
{
	struct mf_span stack = searched_stack(thread);
	uint64_t word;
	for (uint64_t slot = stack.start; slot < stack.end && mf_snapshot_word(snapshot, slot, &word); slot += MF_WORD)
		if (is_collector(python, word - 1))
			return slot;
	return 0;
}

// Before 3.11 a frame has no anchor without unwinding, but the calls that run it have its address on the stack.
static bool is_finalizers_frame(const struct mf_python_frame *frame, const struct mf_captured_thread *thread,
				struct mf_snapshot *snapshot, uint64_t slot)
{
	if (frame->anchor)
		return frame->anchor < slot;
	return frame->address &&
	       mf_stack_holds(snapshot, (struct mf_span){ thread->stack.start, slot }, frame->address);
}

static void locate_among_python_frames(struct mf_cpython *python, const struct mf_captured_thread *thread,
				       struct mf_snapshot *snapshot, struct mf_python_stack *stack)
{
	if (is_collector(python, thread->position.registers.value[MF_PC])) {
		stack->collection = (struct mf_collection_place){ .is_found = stack->runs_python };
		return;
	}
	size_t misses = snapshot->miss_count;
	uint64_t slot = search_stack(python, thread, snapshot);
	size_t inside = 0;
	while (slot && inside < stack->frames.count &&
	       is_finalizers_frame(&stack->frames.items[inside], thread, snapshot, slot))
		inside++;
	mf_snapshot_forget_misses(snapshot, misses);
	// An earlier collection may have left the word behind, in a buffer of the call that the thread waits in.
	stack->collection = (struct mf_collection_place){ slot && (stack->runs_python || inside), inside, slot };
}

void mf_locate_collection(struct mf_cpython *python, const struct mf_captured_thread *thread,
			  struct mf_snapshot *snapshot, const struct mf_native_stack *native,
			  struct mf_python_stack *stack)
{
	if (!python->collector.was_sought)
		seek(&python->collector, python->runtime.module);
	if (native)
		locate_among_native_frames(python, native, &stack->collection);
	else
		locate_among_python_frames(python, thread, snapshot, stack);
}

void mf_collector_free(struct mf_collector *collector)
{
	mf_vec_free(&collector->parts);
	mf_vec_free(&collector->callees);
	mf_map_free(&collector->examined, NULL);
}
