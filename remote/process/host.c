// host.c: a thread's stack for a debugger, which shows it on frames of its own.
//
// We walk the whole stack as for any target. The debugger finds each of its frames in the result by its stack
// pointer, and so learns whether to hide it, which Python frames it runs, and, in generated code, who called it.
#include "target/host.h"
#include "capture/hold.h"

struct mf_error *mf_host_open(const struct mf_host *host, struct mf_process **ret)
{
	struct mf_process *process = mf_process_create(0);
	if (!process || !(process->frozen = mf_host_target_create(host, &process->notices))) {
		free(process);
		return mf_error_no_memory();
	}
	return mf_process_start(process, &process->frozen->target, ret);
}

static struct mf_error *check_host(const struct mf_process *process)
{
	return process->frozen && !process->core ? NULL : mf_error_new(MF_UNSUPPORTED, "the handle is not a host's");
}

struct mf_error *mf_host_refresh(struct mf_process *process)
{
	struct mf_error *error = check_host(process);
	if (error)
		return error;
	mf_snapshot_close(&process->host_result.memory);
	error = mf_process_refresh_code(process);
	if (!error && process->runtime)
		process->runtime->ops->prepare(process->runtime, true);
	return error;
}

bool mf_host_may_be_generated(const struct mf_process *process, uint64_t address)
{
	const struct mf_module *module = mf_modules_find(&process->modules, address);
	return !module || (module->tried && !module->loaded);
}

static struct mf_host_registers registers_of(const struct mf_native_frame *frame)
{
	struct mf_host_registers registers = { .known = MF_REGISTER_BIT(MF_PC) | MF_REGISTER_BIT(MF_SP) };
	registers.value[MF_PC] = frame->pc;
	registers.value[MF_SP] = frame->sp;
	for (size_t i = 0; i < MF_CALLEE_SAVED_COUNT; i++) {
		registers.value[mf_callee_saved[i]] = frame->saved[i];
		registers.known |= (frame->saved_known >> i & 1U) << mf_callee_saved[i];
	}
	return registers;
}

static bool report(struct mf_host_result *result, const struct mf_take *take)
{
	const struct mf_native_stack *native = &take->native;
	size_t depth = take->merged.frames.count;
	if (!mf_vec_reserve(&result->frames, depth) || !mf_vec_reserve(&result->pointers, depth) ||
	    !mf_vec_reserve(&result->callers, native->frames.count))
		return false;
	result->frames.count = result->callers.count = 0;
	// A register that a guess has led to stays in doubt until the walk starts anew at an anchor.
	bool in_doubt = false;
	MF_EACH(merged, &take->merged.frames) {
		const struct mf_native_frame *machine = merged->machine;
		enum mf_frame_kind kind = merged->site->key.kind;
		struct mf_host_frame *frame = &result->frames.items[result->frames.count];
		result->pointers.items[result->frames.count++] = frame;
		*frame = (struct mf_host_frame){
			merged->site->id,
			kind,
			merged->hidden,
			machine && !machine->resumed ? machine->sp : 0,
			.python_frame = merged->python ? merged->python->address : 0,
		};
		if (!machine || (kind != MF_FRAME_NATIVE && kind != MF_FRAME_JIT))
			continue;
		frame->pc = machine->resumed ? 0 : machine->pc;
		in_doubt = !machine->resumed && (in_doubt || machine->guessed);
		const struct mf_native_frame *caller = machine + 1;
		if (kind == MF_FRAME_JIT && !in_doubt && !machine->resumed && !machine->signal && !machine->gap_after &&
		    caller < native->frames.items + native->frames.count && !caller->guessed) {
			result->callers.items[result->callers.count] = registers_of(caller);
			frame->caller = &result->callers.items[result->callers.count++];
		}
	}
	result->stack = (struct mf_host_stack){ depth, result->pointers.items };
	return true;
}

struct mf_position mf_host_position(const struct mf_host_registers *registers, long syscall)
{
	_Static_assert(MF_COUNT(registers->value) == MF_REGISTER_COUNT, "a host's registers are ours");
	struct mf_position position = { .registers.known = registers->known & MF_ALL_REGISTERS,
					.thread_pointer = registers->thread_pointer };
	memcpy(position.registers.value, registers->value, sizeof registers->value);
	mf_position_set_syscall(&position, syscall);
	position.cut_short = false; // that would be the host's doing
	return position;
}

struct mf_error *mf_host_walk(struct mf_process *process, pid_t tid, const struct mf_host_registers *registers,
			      const struct mf_host_stack **ret)
{
	struct mf_error *error = check_host(process);
	if (error)
		return error;
	struct mf_position position = mf_host_position(registers, MF_NO_SYSCALL);
	struct mf_tids only = { { &tid, 1, 1 } };
	mf_threads_clear(&process->threads);
	if (!mf_threads_set(&process->threads, NULL, &only))
		return mf_error_no_memory();
	if (!mf_take_still(process, process->threads.list.items[0], &position))
		return mf_error_new(MF_BAD_DATA, "the stack of thread %d cannot be read", tid);
	if (!report(&process->host_result, &process->take))
		return mf_error_no_memory();
	*ret = &process->host_result.stack;
	return NULL;
}

const struct mf_variable *mf_host_locals(struct mf_process *process, uint64_t python_frame, bool arguments_only)
{
	struct mf_host_result *result = &process->host_result;
	const struct mf_inspect_ops *inspect = process->runtime ? process->runtime->ops->inspect : NULL;
	if (!process->frozen || !inspect || !python_frame)
		return NULL;
	mf_pool_free(&result->texts);
	mf_map_free(&result->inspection.spellings, NULL);
	if (!mf_snapshot_reads_through(&result->memory)) {
		mf_snapshot_cache_present(&result->memory, process->target);
		mf_map_free(&result->inspection.types, free);
		result->inspection =
			(struct mf_inspection){ &result->memory, &result->texts, .notices = &process->notices };
	}
	return inspect->read_locals(process->runtime, &result->inspection, python_frame, arguments_only);
}

void mf_host_result_free(struct mf_host_result *result)
{
	mf_vec_free(&result->frames);
	mf_vec_free(&result->pointers);
	mf_vec_free(&result->callers);
	mf_pool_free(&result->texts);
	mf_map_free(&result->inspection.spellings, NULL);
	mf_snapshot_free(&result->memory);
	mf_map_free(&result->inspection.types, free);
}
