#include "runtime/hotspot/frames.h"

#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/x86_64/stepping.h"

#define MOST_STEPS_IN_METHOD 1024
// The routines for hashes and ciphers are long, and have their loops unrolled.
#define MOST_STEPS_IN_STUB 16384
// A frame record is the caller's rbp and the return address.
#define RECORD_SIZE (2 * MF_WORD)
// A method has at most 255 words of arguments, for which an adapter makes room.
#define MOST_ROOM_FOR_ARGUMENTS (4 * MF_KIB)
#define LARGEST_STUB_FRAME (16 * MF_KIB)

static bool return_by_size(struct mf_jvm_stepping *stepping, const struct mf_blob *blob)
{
	const struct mf_registers *registers = &stepping->ahead.path.registers;
	uint64_t cfa = registers->value[MF_RSP] + blob->frame_size;
	return blob->frame_size && mf_register_known(registers, MF_RSP) &&
	       mf_jvm_return_by_record(stepping, cfa - RECORD_SIZE, cfa);
}

static bool return_by_frame_pointer(struct mf_jvm_stepping *stepping)
{
	const struct mf_registers *registers = stepping->step->registers;
	uint64_t fp = registers->value[MF_RBP];
	mf_lookahead_start(&stepping->ahead, stepping->step, (struct mf_span){ 0 }, 0);
	return mf_register_known(registers, MF_RBP) && mf_jvm_return_by_record(stepping, fp, fp + RECORD_SIZE);
}

// Most jumps to another blob are in place of a return, but some leave the frame as it is.
static bool return_at_jump(struct mf_jvm_stepping *stepping, const struct mf_blob *blob)
{
	const struct mf_blob *next = mf_jvm_blob(stepping->jvm, stepping->step->code, stepping->ahead.path.destination);
	bool keeps_frame = next && (next->kind == MF_BLOB_EXCEPTION ||
				    (next->kind == MF_BLOB_DEOPTIMISER && blob->kind == MF_BLOB_METHOD));
	return keeps_frame ? return_by_size(stepping, blob) : mf_jvm_return_at_end(stepping, MF_SIGHT_JUMP_AWAY);
}

// The code that passes an exception on may never return, or return to a handler that we cannot know. But its frame is
// whole at its call.
static bool return_at_first_call(struct mf_jvm_stepping *stepping, const struct mf_blob *blob)
{
	enum mf_sight sight;
	mf_lookahead_start(&stepping->ahead, stepping->step, blob->code, MOST_STEPS_IN_METHOD);
	do
		sight = mf_lookahead_next(&stepping->ahead);
	while (sight == MF_SIGHT_PUSH || sight == MF_SIGHT_STEADY);
	return sight == MF_SIGHT_CALL && return_by_size(stepping, blob);
}

static bool return_from_any_pc(struct mf_jvm_stepping *stepping, struct mf_blob *blob)
{
	struct mf_lookahead *ahead = &stepping->ahead;
	for (;;) {
		enum mf_sight sight = mf_lookahead_next(ahead);
		switch (sight) {
		case MF_SIGHT_CALL:
			if (mf_blob_exact_label(stepping->jvm, stepping->step->code, blob,
						ahead->path.registers.value[MF_RIP]))
				return return_by_size(stepping, blob);
			break;
		case MF_SIGHT_STEADY:
			return return_by_size(stepping, blob);
		case MF_SIGHT_PUSH:
		case MF_SIGHT_LEAVE:
			break;
		case MF_SIGHT_REGISTER_JUMP:
		case MF_SIGHT_TABLE_JUMP:
			// In a method, this is a switch.
			return blob->kind == MF_BLOB_METHOD ? return_by_size(stepping, blob) :
							      mf_jvm_return_at_end(stepping, sight);
		case MF_SIGHT_JUMP_AWAY:
			return return_at_jump(stepping, blob);
		case MF_SIGHT_RETURN:
			return mf_jvm_return_at_end(stepping, sight);
		case MF_SIGHT_NOTHING:
		case MF_SIGHT_LOST:
			return return_at_first_call(stepping, blob);
		}
	}
}

static bool step_nmethod(struct mf_jvm_stepping *stepping, struct mf_blob *blob)
{
	const struct mf_frame_step *step = stepping->step;
	struct mf_native_frame *frame = step->frame;
	uint64_t pc = frame->pc;
	if (blob->kind == MF_BLOB_METHOD && (pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1]) &&
	    !step->stack.read(step->stack.arg, frame->sp + blob->original_pc_slot, &pc))
		return false;
	const struct mf_jit_label *exact = mf_blob_exact_label(stepping->jvm, step->code, blob, pc);
	frame->label = exact ? exact : blob->label;
	mf_lookahead_start(&stepping->ahead, step, blob->code, MOST_STEPS_IN_METHOD);
	bool is_in_call = pc != frame->pc || (!frame->interrupted && (exact || blob->kind == MF_BLOB_WRAPPER));
	if (!(is_in_call && return_by_size(stepping, blob)) && !return_from_any_pc(stepping, blob))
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
	if (!stepping->step->frame->interrupted && return_by_size(stepping, blob))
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
	return (sight == MF_SIGHT_JUMP_AWAY ? return_at_jump(stepping, blob) : mf_jvm_return_at_end(stepping, sight)) ||
	       return_from_routine(stepping, blob) ||
	       (blob->kind == MF_BLOB_EXCEPTION && return_at_first_call(stepping, blob));
}

// This code takes one frame down and pushes others, so only its calls have a caller. For the last it aligns the sp.
static bool return_from_deoptimiser(struct mf_jvm_stepping *stepping, const struct mf_blob *blob)
{
	const struct mf_frame_step *step = stepping->step;
	bool has_frame_pointer = step->registers->value[MF_RBP] - step->frame->sp < blob->frame_size + RECORD_SIZE;
	return !step->frame->interrupted &&
	       (has_frame_pointer ? return_by_frame_pointer(stepping) : return_by_size(stepping, blob)) &&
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

static bool step_stub(struct mf_jvm_stepping *stepping, struct mf_jvm_copy *copy, const struct mf_blob *blob)
{
	const struct mf_frame_step *step = stepping->step;
	const struct mf_code_cache *cache = &stepping->jvm->code_cache;
	struct mf_native_frame *frame = step->frame;
	frame->label = blob->label;
	// The frame that mounted the virtual thread has left its rbp for these.
	if (blob->kind == MF_BLOB_CONTINUATION || (!frame->interrupted && frame->pc != cache->call_stub_return &&
						   mf_jvm_is_return_barrier(step->code, frame->pc))) {
		frame->code_kind = MF_CODE_TRAMPOLINE;
		if (!return_by_frame_pointer(stepping))
			return false;
		frame->gap_after = MF_UNWIND_PARKED;
		return true;
	}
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
static bool step_assembly(struct mf_jvm_stepping *stepping)
{
	stepping->may_return_to_native = true;
	mf_lookahead_start(&stepping->ahead, stepping->step, stepping->jvm->runtime.module->mapping.span,
			   MOST_STEPS_IN_METHOD);
	return stepping->step->frame->interrupted && mf_lookahead_next(&stepping->ahead) == MF_SIGHT_RETURN &&
	       mf_jvm_return_at_end(stepping, MF_SIGHT_RETURN);
}

// An anchor that has no pc is of a call, whose return address lies just under the sp.
static bool resume(struct mf_jvm_stepping *stepping, const struct mf_jvm_copy *copy)
{
	const struct mf_frame_step *step = stepping->step;
	struct mf_native_frame *frame = step->frame;
	size_t rank = mf_span_rank(copy->anchors.items, copy->anchors.count, sizeof *copy->anchors.items, frame->sp);
	if (!rank)
		return false;
	const struct mf_jvm_anchor *anchor = &copy->anchors.items[rank - 1];
	frame->pc = anchor->pc;
	frame->resumed = false;
	frame->code_kind = MF_CODE_GENERATED;
	if (!frame->pc && !step->stack.read(step->stack.arg, frame->sp - MF_WORD, &frame->pc))
		return false;
	mf_register_set(step->registers, MF_RIP, frame->pc);
	mf_register_set(step->registers, MF_RSP, frame->sp);
	if (anchor->fp)
		mf_register_set(step->registers, MF_RBP, anchor->fp);
	return true;
}

static enum mf_unwind_status step_any(struct mf_jvm *jvm, struct mf_jvm_copy *copy, const struct mf_frame_step *step)
{
	struct mf_jvm_stepping stepping;
	stepping.jvm = jvm;
	stepping.step = step;
	stepping.may_return_to_native = false;
	if (step->frame->resumed && !resume(&stepping, copy))
		return MF_UNWIND_NO_INFO;
	if (!mf_code_cache_heap(&jvm->code_cache, step->frame->pc))
		return step_assembly(&stepping) ? MF_UNWIND_OK : MF_UNWIND_NO_INFO;
	struct mf_blob *blob = mf_jvm_blob(jvm, step->code, step->frame->pc);
	if (!blob)
		return MF_UNWIND_HALF_MADE;
	if (mf_span_holds(jvm->code_cache.interpreter, step->frame->pc)) {
		step->frame->label = blob->label;
		return mf_jvm_step_interpreted(&stepping);
	}
	if (mf_blob_is_nmethod(blob) ? step_nmethod(&stepping, blob) : step_stub(&stepping, copy, blob))
		return MF_UNWIND_OK;
	return mf_register_known(step->registers, MF_RBP) ? MF_UNWIND_HALF_MADE : MF_UNWIND_NEEDS_REGISTER;
}

enum mf_unwind_status (*const mf_jvm_step)(struct mf_jvm *jvm, struct mf_jvm_copy *copy,
					   const struct mf_frame_step *step) = step_any;
