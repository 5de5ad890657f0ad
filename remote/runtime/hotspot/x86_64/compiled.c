// compiled.c: the frames of compiled methods, and of the wrappers that call native ones.
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/x86_64/stepping.h"

static bool return_from_any_pc(struct mf_jvm_stepping *stepping, struct mf_blob *blob)
{
	struct mf_lookahead *ahead = &stepping->ahead;
	for (;;) {
		enum mf_sight sight = mf_lookahead_next(ahead);
		switch (sight) {
		case MF_SIGHT_CALL:
			if (mf_blob_exact_label(stepping->jvm, stepping->step->code, blob,
						ahead->path.registers.value[MF_RIP]))
				return mf_jvm_return_by_size(stepping, blob);
			break;
		case MF_SIGHT_STEADY:
			return mf_jvm_return_by_size(stepping, blob);
		case MF_SIGHT_PUSH:
		case MF_SIGHT_LEAVE:
			break;
		case MF_SIGHT_REGISTER_JUMP:
		case MF_SIGHT_TABLE_JUMP:
			// In a method, this is a switch.
			return blob->kind == MF_BLOB_METHOD ? mf_jvm_return_by_size(stepping, blob) :
							      mf_jvm_return_at_end(stepping, sight);
		case MF_SIGHT_JUMP_AWAY:
			return mf_jvm_return_at_jump(stepping, blob);
		case MF_SIGHT_RETURN:
			return mf_jvm_return_at_end(stepping, sight);
		case MF_SIGHT_NOTHING:
		case MF_SIGHT_LOST:
			return mf_jvm_return_at_first_call(stepping, blob);
		}
	}
}

bool mf_jvm_step_compiled(struct mf_jvm_stepping *stepping, struct mf_blob *blob)
{
	const struct mf_frame_step *step = stepping->step;
	struct mf_native_frame *frame = step->frame;
	uint64_t pc = frame->pc;
	if (blob->kind == MF_BLOB_METHOD && (pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1]) &&
	    !step->stack.read(step->stack.arg, frame->sp + blob->original_pc_slot, &pc))
		return false;
	const struct mf_jit_label *exact = mf_blob_exact_label(stepping->jvm, step->code, blob, pc);
	if (exact)
		frame->label = exact;
	mf_lookahead_start(&stepping->ahead, step, blob->code, MF_JVM_MOST_STEPS);
	bool is_in_call = pc != frame->pc || (!frame->interrupted && (exact || blob->kind == MF_BLOB_WRAPPER));
	if (!(is_in_call && mf_jvm_return_by_size(stepping, blob)) && !return_from_any_pc(stepping, blob))
		return false;
	// A method's own stubs lead on to its callees, and must not show it twice.
	bool is_in_stub = blob->kind == MF_BLOB_METHOD && pc >= blob->stubs &&
			  step->registers->value[MF_RSP] == frame->sp + MF_WORD;
	if (is_in_stub)
		frame->label = mf_jvm_stub_label(stepping->jvm, "call of an interpreted method");
	if (is_in_stub || !blob->frame_size)
		frame->code_kind = MF_CODE_TRAMPOLINE;
	return true;
}
