#include "process/host_result.h"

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

bool mf_host_result_set_stack(struct mf_host_result *result, const struct mf_instant *instant)
{
	const struct mf_native_stack *native = &instant->native;
	size_t depth = instant->merged.frames.count;
	if (!mf_vec_reserve(&result->frames, depth) || !mf_vec_reserve(&result->pointers, depth) ||
	    !mf_vec_reserve(&result->callers, native->frames.count))
		return false;
	result->frames.count = result->callers.count = 0;
	// A register that a guess has led to stays in doubt until the walk starts anew at an anchor.
	bool in_doubt = false;
	MF_EACH(merged, &instant->merged.frames) {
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
		if (!in_doubt && !machine->resumed && !machine->signal && !machine->gap_after &&
		    caller < native->frames.items + native->frames.count && !caller->guessed) {
			result->callers.items[result->callers.count] = registers_of(caller);
			frame->caller = &result->callers.items[result->callers.count++];
		}
	}
	result->stack = (struct mf_host_stack){ depth, result->pointers.items, native->is_coroutine };
	return true;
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
