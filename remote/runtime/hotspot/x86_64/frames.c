#include "runtime/hotspot/frames.h"

#include "runtime/hotspot/x86_64/stepping.h"

#define MOUNTS_VIRTUAL_THREADS "jdk.internal.vm.Continuation.run"
// Room for 255 words of arguments, and for that record.
#define MOST_BELOW_CARRIER (3 * MF_KIB)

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

static bool is_end_of_virtual_thread(const struct mf_jvm_stepping *stepping, const struct mf_blob *blob)
{
	const struct mf_native_frame *frame = stepping->step->frame;
	return blob->kind == MF_BLOB_CONTINUATION || (!mf_blob_is_nmethod(blob) && !frame->interrupted &&
						      mf_jvm_is_return_barrier(stepping->step->code, frame->pc));
}

// Whether the step's registers are those of the method that mounts a virtual thread.
static bool is_mounting(struct mf_jvm *jvm, struct mf_jvm_copy *copy, const struct mf_frame_step *step)
{
	struct mf_registers registers = *step->registers;
	struct mf_native_frame frame = { .pc = registers.value[MF_RIP], .sp = registers.value[MF_RSP] };
	const struct mf_blob *blob = mf_jvm_blob(jvm, step->code, frame.pc);
	return blob && (blob->kind == MF_BLOB_METHOD || mf_span_holds(jvm->code_cache.interpreter, frame.pc)) &&
	       mf_jvm_step(jvm, copy,
			   &(struct mf_frame_step){ step->code_map, step->code, step->stack, &frame, &registers }) ==
		       MF_UNWIND_OK &&
	       frame.label && strcmp(frame.label->places[0].function, MOUNTS_VIRTUAL_THREADS) == 0;
}

// Nothing on the stack points from a virtual thread's oldest frame to its carrier's. But only that frame's arguments
// and the JVM's record of the mounting lie between them, and neither holds a return address.
static enum mf_unwind_status step_to_carrier(struct mf_jvm_stepping *stepping, struct mf_jvm_copy *copy)
{
	const struct mf_frame_step *step = stepping->step;
	const struct mf_registers own = *step->registers;
	step->frame->code_kind = MF_CODE_TRAMPOLINE;
	mf_lookahead_stay(&stepping->ahead, step);
	for (uint64_t record = step->frame->sp; record - step->frame->sp < MOST_BELOW_CARRIER; record += MF_WORD) {
		if (mf_jvm_return_by_record(stepping, record, record + MF_FRAME_RECORD_SIZE) &&
		    is_mounting(stepping->jvm, copy, step)) {
			step->frame->gap_after = MF_UNWIND_PARKED;
			return MF_UNWIND_OK;
		}
	}
	*step->registers = own;
	return MF_UNWIND_PARKED;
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
		return mf_jvm_step_assembly(&stepping) ? MF_UNWIND_OK : MF_UNWIND_NO_INFO;
	struct mf_blob *blob = mf_jvm_blob(jvm, step->code, step->frame->pc);
	if (!blob)
		return MF_UNWIND_HALF_MADE;
	step->frame->label = blob->label;
	if (mf_span_holds(jvm->code_cache.interpreter, step->frame->pc))
		return mf_jvm_step_interpreted(&stepping);
	if (is_end_of_virtual_thread(&stepping, blob))
		return step_to_carrier(&stepping, copy);
	if (mf_blob_is_nmethod(blob) ? mf_jvm_step_compiled(&stepping, blob) : mf_jvm_step_stub(&stepping, copy, blob))
		return MF_UNWIND_OK;
	return mf_register_known(step->registers, MF_RBP) ? MF_UNWIND_HALF_MADE : MF_UNWIND_NEEDS_REGISTER;
}

enum mf_unwind_status (*const mf_jvm_step)(struct mf_jvm *jvm, struct mf_jvm_copy *copy,
					   const struct mf_frame_step *step) = step_any;
