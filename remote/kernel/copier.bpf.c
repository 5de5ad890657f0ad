// copier.bpf.c: runs in an interrupt of the thread that it copies, so all of a copy is of one instant. It only reads,
// and only from processes that have an order.
#include "kernel/task.h"

#include <bpf/bpf_core_read.h>
#include <stdbool.h>
#include <stddef.h>

// The kernel lets only programs under a licence like this read memory.
char licence[] SEC("license") = "Dual MIT/GPL";

#define PAGE_SIZE 4096 // the least that a CPU has, and so also a part of a larger page
// A part is sent once it is this full.
#define PART_SIZE (4UL * PAGE_SIZE)
// A stack pointer further below the top of its thread's stack is on some other stack.
#define MAX_STACK_SIZE (256 << 20)
#define BLIND_STACK_COPY (64 << 10)
// A large array on the stack may never have been touched, and so has no pages.
#define MAX_STACK_HOLE (256 << 10)
// After a copy a CPU takes no other for about four times as long, so that no rate can starve the target.
#define REST_PER_STEP_NS 100
#define REST_BYTES_PER_NS 2
// So much rest may be put off, since a late tick is followed by an early one.
#define REST_OWED_NS 1000000

#define SEEN_SLOTS 64

struct mf_shared shared;

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct mf_order);
} orders SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

// A copy under way. The interrupts that make copies do not nest.
struct work {
	uint64_t variables[MF_PLAN_VARIABLES + MF_PLAN_LIST_NOTES];
	uint64_t seen[SEEN_SLOTS];
	uint64_t from, until; // what is left of the stretch that is being copied
	uint64_t hole;	      // unreadable bytes of stack just before `from`
	uint64_t used, last_copy, sent;
	uint64_t rests_until;
	uint16_t next_step;
	bool has_failed;
	struct mf_part part __attribute__((aligned(sizeof(uint64_t))));
	unsigned char bytes[PART_SIZE + sizeof(struct mf_piece) + PAGE_SIZE];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, int);
	__type(value, struct work);
} works SEC(".maps");

struct job {
	struct work *work;
	const struct mf_order *order;
};

// What a loop's body gives.
enum { GO_ON, LEAVE };

// In a form that the verifier can follow, whatever the compiler knows of `value`.
static __always_inline uint64_t at_most(uint64_t value, const uint64_t limit)
{
	asm volatile("if %0 <= %1 goto +1; %0 = %1" : "+r"(value) : "i"(limit));
	return value;
}

static __always_inline void send(struct work *work)
{
	uint64_t size = at_most(work->used, sizeof work->bytes);
	// Waking the reader would cost the target another interrupt.
	if (work->has_failed || bpf_ringbuf_output(&ring, &work->part, sizeof work->part + size, BPF_RB_NO_WAKEUP))
		work->has_failed = true;
	work->part.is_first = false;
	work->sent += size;
	work->used = 0;
}

// The piece has room for a page, and counts once it is kept.
static __always_inline struct mf_piece *begin_piece(struct work *work, uint16_t kind, uint64_t address)
{
	if (work->used > PART_SIZE)
		send(work);
	struct mf_piece *piece = (struct mf_piece *)(work->bytes + at_most(work->used, PART_SIZE));
	piece->address = address;
	piece->kind = kind;
	return piece;
}

static __always_inline void keep_piece(struct work *work, struct mf_piece *piece, uint64_t size)
{
	piece->size = (uint32_t)size;
	work->last_copy = work->used + sizeof *piece;
	work->used += mf_piece_extent(size);
}

// Copies up to `end`, but no more than a page. An interrupt cannot bring a page in.
static __always_inline bool copy_some(struct work *work, uint16_t kind, uint64_t end)
{
	struct mf_piece *piece = begin_piece(work, kind, work->from);
	uint64_t size = at_most(end - work->from, PAGE_SIZE);
	bool is_read = bpf_probe_read_user(piece + 1, (uint32_t)size, (const void *)work->from) == 0;
	work->from += size;
	if (is_read)
		keep_piece(work, piece, size);
	return is_read;
}

static long copy_stack_page(uint32_t index, struct job *job)
{
	struct work *work = job->work;
	if (work->from >= work->until || work->hole > MAX_STACK_HOLE || work->has_failed)
		return LEAVE;
	uint64_t page_end = (work->from | (PAGE_SIZE - 1)) + 1;
	bool is_read = copy_some(work, MF_PIECE_STACK, page_end < work->until ? page_end : work->until);
	work->hole = is_read ? 0 : work->hole + PAGE_SIZE;
	return GO_ON;
}

static __always_inline void copy_stack_between(struct job *job, uint64_t from, uint64_t until)
{
	job->work->from = from;
	job->work->until = until;
	job->work->hole = 0;
	bpf_loop(MF_MAX_COPIED_STACK / PAGE_SIZE, copy_stack_page, job, 0);
}

static __always_inline void copy_stack(struct job *job, uint64_t sp, uint64_t thread_top, uint64_t main_top,
				       bool is_main)
{
	// The only thread of a forked process may still be on the stack that it had in the parent.
	uint64_t top = thread_top - sp < main_top - sp ? thread_top : main_top;
	// The outermost frame reads the word at the top.
	top += sizeof(uint64_t);
	copy_stack_between(job, sp - MF_RED_ZONE, top - sp < MAX_STACK_SIZE ? top : sp + BLIND_STACK_COPY);
	// A signal's handler may run on a stack of its own, and have its callers on the thread's.
	uint64_t own_top = (is_main ? main_top : thread_top) + sizeof(uint64_t);
	if (job->work->from != top || top != own_top)
		copy_stack_between(job, own_top - BLIND_STACK_COPY, own_top);
}

static __always_inline uint64_t field(const struct work *work, uint64_t offset)
{
	return *(uint64_t *)(work->bytes + at_most(work->last_copy + offset, sizeof work->bytes - sizeof(uint64_t)));
}

// Whatever lies beyond the first page is left for the next turns of the loop.
static __always_inline bool start_copy(struct work *work, uint64_t address, uint64_t size)
{
	work->from = address;
	work->until = address + size;
	if (copy_some(work, MF_PIECE_OBJECT, work->until))
		return true;
	work->until = work->from;
	return false;
}

// A loop is found as in runtime/loop_guard.h.
static __always_inline bool follow(struct work *work, uint64_t *item, uint64_t size, uint64_t link)
{
	uint64_t *mark = item + 1;
	uint64_t *count = item + 2;
	if (!*item || *item == *mark || !start_copy(work, *item, size))
		return false;
	if (!(*count & (*count + 1)))
		*mark = *item;
	++*count;
	*item = field(work, link);
	return true;
}

// The time tells this copy's entries from those of earlier copies.
static __always_inline bool see(struct work *work, uint64_t value)
{
	uint64_t key = mf_sighting_key(work->variables[MF_PLAN_TIME], value);
	bool is_seen = work->seen[key % SEEN_SLOTS] == key;
	work->seen[key % SEEN_SLOTS] = key;
	return is_seen;
}

static __always_inline void leave_mark(struct work *work, uint64_t address, uint16_t owner)
{
	struct mf_piece *piece = begin_piece(work, MF_PIECE_MARK, address);
	piece->owner = owner;
	keep_piece(work, piece, 0);
}

// Whether the step jumps.
static __always_inline bool take_step(struct work *work, const struct mf_plan_step *step)
{
	uint64_t *variable = &work->variables[step->variable % MF_PLAN_VARIABLES];
	uint64_t operand = work->variables[step->source % MF_PLAN_VARIABLES] + step->value;
	struct mf_memo_entry *entry = &shared.memo[operand % MF_MEMO_ENTRIES];
	switch (step->operation) {
	case MF_PLAN_SET:
		*variable = operand;
		return false;
	case MF_PLAN_ADD:
		*variable += operand;
		return false;
	case MF_PLAN_AND:
		*variable &= operand;
		return false;
	case MF_PLAN_SHIFT_RIGHT:
		*variable >>= operand;
		return false;
	case MF_PLAN_MULTIPLY:
		*variable *= operand;
		return false;
	case MF_PLAN_MIX:
		*variable = mf_mix(*variable, operand);
		return false;
	case MF_PLAN_COPY:
		return !start_copy(work, operand, step->size + *variable);
	case MF_PLAN_FOLLOW:
		return !follow(work, variable, step->size, operand);
	case MF_PLAN_FIELD:
		*variable = field(work, step->size) & operand;
		return false;
	case MF_PLAN_MARK:
		leave_mark(work, operand, step->size);
		return false;
	case MF_PLAN_IF_EQUAL:
		return *variable == operand;
	case MF_PLAN_IF_DIFFERENT:
		return *variable != operand;
	case MF_PLAN_IF_BELOW:
		return *variable < operand;
	case MF_PLAN_IF_SEEN:
		return see(work, operand);
	case MF_PLAN_REMEMBER:
		entry->value = *variable;
		entry->key = operand;
		return false;
	default:
		*variable = entry->value;
		return entry->key != operand;
	}
}

static long follow_plan(uint32_t index, struct job *job)
{
	struct work *work = job->work;
	if (work->from != work->until) {
		if (!copy_some(work, MF_PIECE_OBJECT, work->until))
			work->until = work->from;
	} else {
		const struct mf_plan_step *step = &job->order->steps[at_most(work->next_step, MF_PLAN_STEPS - 1)];
		if (step->operation == MF_PLAN_END)
			return LEAVE;
		work->next_step = take_step(work, step) ? step->target : (uint16_t)(work->next_step + 1);
	}
	return work->has_failed || work->sent > MF_MAX_COPY_SIZE ? LEAVE : GO_ON;
}

static __always_inline int32_t tid_at_level(const struct pid *pid, uint64_t level)
{
	int32_t tid = 0;
	bpf_probe_read_kernel(&tid, sizeof tid, (const char *)pid->numbers + level * bpf_core_type_size(struct upid));
	return tid;
}

// As the library's pid namespace counts.
static __always_inline uint64_t tid_of(const struct task_struct *task)
{
	return (uint64_t)tid_at_level(BPF_CORE_READ(task, thread_pid), shared.namespace_level);
}

static __always_inline const struct mf_order *order_for(struct task_struct *task)
{
	if (task->flags & (PF_EXITING | PF_IO_WORKER))
		return NULL;
	return bpf_task_storage_get(&orders, task->group_leader, NULL, 0);
}

static __always_inline void describe(struct task_struct *task, const struct mf_order *order,
				     struct mf_thread_facts *ret)
{
	const struct pid *pid = BPF_CORE_READ(task, thread_pid);
	ret->serial = order->serial;
	ret->slot = order->slot;
	ret->time = bpf_ktime_get_ns();
	ret->tid = (int32_t)tid_of(task);
	ret->inner_tid = tid_at_level(pid, BPF_CORE_READ(pid, level));
	ret->cpu = task->thread_info.cpu;
	ret->is_on_cpu = 0; // the field's size differs between kernels
	bpf_core_read(&ret->is_on_cpu, bpf_core_field_size(task->on_cpu), &task->on_cpu);
	ret->kernel_depth = 0;
	// What the thread left on entering the kernel, by a system call or an interrupt.
	bpf_probe_read_kernel(ret->registers, MF_COPIED_THREAD_POINTER * sizeof(uint64_t),
			      (const void *)bpf_task_pt_regs(task));
	ret->registers[MF_COPIED_THREAD_POINTER] = THREAD_POINTER_OF(task->thread);
}

// After exec, the kernel may still have the old program's. That is most unlikely to have memory under it, where
// the thread's descriptor would end.
static __always_inline void drop_stale_thread_pointer(struct mf_thread_facts *facts)
{
	uint64_t *pointer = &facts->registers[MF_COPIED_THREAD_POINTER];
	uint64_t word;
	if (bpf_probe_read_user(&word, sizeof word, (const void *)(*pointer - sizeof word)))
		*pointer = 0;
}

static __always_inline void count_kernel_frames(struct mf_thread_facts *facts, long size)
{
	facts->kernel_depth = size > 0 ? (uint32_t)((uint64_t)size / sizeof(uint64_t)) : 0;
}

static __always_inline void count_loss(const struct mf_order *order, enum mf_loss loss)
{
	__sync_fetch_and_add(&shared.losses[order->slot % MF_ORDER_SLOTS][loss], 1);
}

static __always_inline void copy(void *context, struct task_struct *task, const struct mf_order *order,
				 bool was_requested)
{
	const int only = 0;
	struct work *work = bpf_map_lookup_elem(&works, &only);
	if (!work)
		return;
	struct mf_piece *piece = (struct mf_piece *)work->bytes;
	struct mf_thread_facts *facts = (struct mf_thread_facts *)(piece + 1);
	describe(task, order, facts);
	if (MF_COPY_MAY_LACK_THREAD_POINTER && task->pid == task->tgid)
		drop_stale_thread_pointer(facts);
	uint64_t time = facts->time;
	if (!was_requested && time + REST_OWED_NS < work->rests_until) {
		count_loss(order, MF_LOSS_TOO_COSTLY);
		return;
	}
	if (order->flags & MF_ORDER_KERNEL_FRAMES)
		count_kernel_frames(facts,
				    bpf_get_stack(context, facts->kernel_frames, sizeof facts->kernel_frames, 0));
	work->part =
		(struct mf_part){ .cpu = bpf_get_smp_processor_id(), .is_first = true, .was_requested = was_requested };
	work->used = work->sent = work->next_step = work->has_failed = 0;
	piece->kind = MF_PIECE_FACTS;
	keep_piece(work, piece,
		   offsetof(struct mf_thread_facts, kernel_frames) + facts->kernel_depth * sizeof(uint64_t));

	uint64_t thread_pointer = facts->registers[MF_COPIED_THREAD_POINTER];
	work->variables[MF_PLAN_ZERO] = 0;
	work->variables[MF_PLAN_SERIAL] = order->serial;
	work->variables[MF_PLAN_TIME] = time;
	work->variables[MF_PLAN_TID] = (uint64_t)task->pid;
	work->variables[MF_PLAN_PC] = facts->registers[MF_COPIED_PC];
	work->variables[MF_PLAN_SP] = facts->registers[MF_COPIED_SP];
	work->variables[MF_PLAN_THREAD_POINTER] = thread_pointer;
	work->variables[MF_PLAN_RUN_TIME] = task->se.sum_exec_runtime;
	struct job job = { work, order };
	// Both C libraries put a thread's descriptor just above its stack.
	if (order->flags & MF_ORDER_STACK)
		copy_stack(&job, facts->registers[MF_COPIED_SP], thread_pointer, task->mm->start_stack,
			   task->pid == task->tgid);
	work->until = work->from;
	uint64_t steps = (uint64_t)bpf_loop(MF_MAX_COPY_STEPS, follow_plan, &job, 0);

	work->part.is_last = true;
	send(work);
	work->rests_until = (time > work->rests_until ? time : work->rests_until) + steps * REST_PER_STEP_NS +
			    work->sent / REST_BYTES_PER_NS;
	if (work->has_failed && !was_requested)
		count_loss(order, MF_LOSS_BUFFER_FULL);
}

SEC("perf_event")
int on_clock(void *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct mf_order *order = order_for(task);
	uint32_t needed = MF_ORDER_BY_CLOCK;
	if (!order && task->vfork_done) {
		struct task_struct *spawner = task->real_parent;
		// Nothing of the child is copied: the registers are the spawner's, and so is the memory.
		if (!spawner || !task->mm || BPF_CORE_READ(spawner, mm) != BPF_CORE_READ(task, mm))
			return 0;
		task = spawner;
		order = order_for(task);
		needed |= MF_ORDER_VFORKS;
	}
	if (order && (order->flags & needed) == needed)
		copy(context, task, order, false);
	return 0;
}

// This and name_address are attached to nothing: the library has the kernel run them, on a CPU of its choice.
SEC("raw_tp")
int on_request(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct mf_order *order = order_for(task);
	if (order && tid_of(task) == context->args[0])
		copy(context, task, order, true);
	return 0;
}

SEC("raw_tp")
int name_address(struct bpf_raw_tracepoint_args *context)
{
	static const char format[] = "%ps";
	__u64 address = context->args[0];
	bpf_snprintf(shared.name, sizeof shared.name, format, &address, sizeof address);
	return 0;
}

// Runs in the library's own thread. The registers are true only of a thread that is not on a CPU.
SEC("iter/task")
int find_thread(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	shared.namespace_level = bpf_get_current_task_btf()->thread_pid->level;
	shared.time = bpf_ktime_get_ns();
	const struct mf_order *order = task ? order_for(task) : NULL;
	if (!order || tid_of(task) != shared.wanted_tid)
		return 0;
	struct mf_thread_facts *found = &shared.found;
	describe(task, order, found);
	if (order->flags & MF_ORDER_KERNEL_FRAMES && !found->is_on_cpu)
		count_kernel_frames(found,
				    bpf_get_task_stack(task, found->kernel_frames, sizeof found->kernel_frames, 0));
	return 0;
}
