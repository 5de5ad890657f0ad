// stubs.c: the frames of the JVM's code that is no method's.
#include "runtime/hotspot/x86_64/stepping.h"

// The routines for hashes and ciphers are long, and have their loops unrolled.
#define MOST_STEPS_IN_STUB 16384
// A method has at most 255 words of arguments, for which an adapter makes room.
#define MOST_ROOM_FOR_ARGUMENTS (4 * MF_KIB)
#define LARGEST_STUB_FRAME (16 * MF_KIB)

// On the way to an interpreted method, the sp of a compiled caller is in r13.
static bool return_from_adapter(struct mf_jvm_stepping *stepping, enum mf_sight sight)
{
	struct mf_registers *caller = stepping->step->registers;
	if (!mf_jvm_return_at_end(stepping, sight))
		return false;
	const struct mf_blob *blob = mf_jvm_blob(stepping->jvm, stepping->step->code, caller->value[MF_RIP]);
	if (sight == MF_SIGHT_JUMP_AWAY || !blob || !mf_blob_is_nmethod(blob))
		return true;
	uint64_t sp = caller->value[MF_R13];
	bool is_sound = mf_register_known(caller, MF_R13) && sp - caller->value[MF_RSP] < MOST_ROOM_FOR_ARGUMENTS;
	caller->value[MF_RSP] = sp;
	return is_sound;
}

static bool return_by_frame_pointer(struct mf_jvm_stepping *stepping)
{
	const struct mf_registers *registers = stepping->step->registers;
	uint64_t fp = registers->value[MF_RBP];
	mf_lookahead_stay(&stepping->ahead, stepping->step);
	return mf_register_known(registers, MF_RBP) && mf_jvm_return_by_record(stepping, fp, fp + MF_FRAME_RECORD_SIZE);
}

// rbp may as well be an older frame's, so the return address there must follow a call of this very blob.
static bool return_from_routine(struct mf_jvm_stepping *stepping, const struct mf_blob *blob)
{
	const struct mf_frame_step *step = stepping->step;
	uint64_t fp = step->registers->value[MF_RBP];
	uint64_t pc;
	uint64_t callee;
	return fp - step->frame->sp < LARGEST_STUB_FRAME && step->stack.read(step->stack.arg, fp + MF_WORD, &pc) &&
	       mf_jvm_follows_call(step->code, pc, &callee) && (!callee || mf_span_holds(blob->code, callee)) &&
	       pc != stepping->jvm->code_cache.call_stub_return && return_by_frame_pointer(stepping);
}

static bool return_from_stub(struct mf_jvm_stepping *stepping, const struct mf_blob *blob)
{
	if (!stepping->step->frame->interrupted && mf_jvm_return_by_size(stepping, blob))
		return true;
	enum mf_sight sight;
	do
		sight = mf_lookahead_next(&stepping->ahead);
	while (sight < MF_SIGHT_RETURN);
	if (blob->kind == MF_BLOB_ADAPTER)
		return return_from_adapter(stepping, sight);
	// Once the handler is known, the frame that it is in counts as the caller.
	const struct mf_lookahead_path *path = &stepping->ahead.path;
	if (blob->kind == MF_BLOB_EXCEPTION && sight == MF_SIGHT_REGISTER_JUMP && path->destination) {
		mf_jvm_go_on_at(stepping, path->destination, path->registers.value[MF_RSP]);
		return true;
	}
	return (sight == MF_SIGHT_JUMP_AWAY ? mf_jvm_return_at_jump(stepping, blob) :
					      mf_jvm_return_at_end(stepping, sight)) ||
	       return_from_routine(stepping, blob) ||
	       (blob->kind == MF_BLOB_EXCEPTION && mf_jvm_return_at_first_call(stepping, blob));
}

// This code takes one frame down and pushes others, so only its calls have a caller. For the last it aligns the sp.
static bool return_from_deoptimiser(struct mf_jvm_stepping *stepping, const struct mf_blob *blob)
{
	const struct mf_frame_step *step = stepping->step;
	bool has_frame_pointer =
		step->registers->value[MF_RBP] - step->frame->sp < blob->frame_size + MF_FRAME_RECORD_SIZE;
	return !step->frame->interrupted &&
	       (has_frame_pointer ? return_by_frame_pointer(stepping) : mf_jvm_return_by_size(stepping, blob)) &&
	       mf_jvm_skip_unfilled_frames(stepping);
}

static void note_call_into_java(struct mf_jvm_stepping *stepping, struct mf_jvm_copy *copy)
{
	const struct mf_jvm_layout *layout = &stepping->jvm->layout;
	struct mf_maybe_word call =
		mf_lookahead_word(&stepping->ahead, stepping->step->registers->value[MF_RBP] +
							    layout->of[MF_JVM_CALL_SLOT].value * MF_WORD);
	if (call.is_known && mf_lookahead_word(&stepping->ahead, call.value).is_known)
		mf_jvm_copy_call(layout, stepping->step->stack, call.value, copy);
}

bool mf_jvm_step_stub(struct mf_jvm_stepping *stepping, struct mf_jvm_copy *copy, const struct mf_blob *blob)
{
	const struct mf_frame_step *step = stepping->step;
	const struct mf_code_cache *cache = &stepping->jvm->code_cache;
	struct mf_native_frame *frame = step->frame;
	stepping->may_return_to_native = true;
	mf_lookahead_start(&stepping->ahead, step, blob->code, MOST_STEPS_IN_STUB);
	if (frame->pc == cache->call_stub_return)
		note_call_into_java(stepping, copy);
	if (!(blob->kind == MF_BLOB_DEOPTIMISER ? return_from_deoptimiser : return_from_stub)(stepping, blob))
		return false;
	bool does_work = blob->kind == MF_BLOB_ROUTINES && mf_code_cache_heap(cache, step->registers->value[MF_RIP]);
	frame->code_kind = does_work ? MF_CODE_RUNTIME_ROUTINE : MF_CODE_TRAMPOLINE;
	return true;
}

// libjvm has a few routines in assembly, for copying and for loads that may fault. They call nothing.
bool mf_jvm_step_assembly(struct mf_jvm_stepping *stepping)
{
	stepping->may_return_to_native = true;
	mf_lookahead_start(&stepping->ahead, stepping->step, stepping->jvm->runtime.module->mapping.span,
			   MF_JVM_MOST_STEPS);
	return stepping->step->frame->interrupted && mf_lookahead_next(&stepping->ahead) == MF_SIGHT_RETURN &&
	       mf_jvm_return_at_end(stepping, MF_SIGHT_RETURN);
}
