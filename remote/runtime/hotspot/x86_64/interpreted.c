// interpreted.c: the frames of the JVM's interpreter, which rbp points to.
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/x86_64/stepping.h"

// In words below rbp. The caller's sp is not just above the frame, since adapters and locals come between.
enum { CALLERS_SP_SLOT = 1, LAST_SP_SLOT = 2, METHOD_SLOT = 3, BYTECODE_SLOT = 8, BYTECODE_SLOT_IN_JDK_8 = 7 };
enum { JDK_8 = 8 };
// The longest way is that through the entry of a native method.
#define MOST_STEPS 512
// A call pushes its return address below the last sp, and the helper for calls into the JVM one more.
#define MOST_BELOW_LAST_SP (2 * MF_WORD)
#define MAX_UNFILLED_FRAMES ((size_t)2 * MF_JVM_MAX_INLINING)

static uint64_t slot_at(uint64_t fp, unsigned slot)
{
	return fp - slot * MF_WORD;
}

// The word as it is now, or 0 if the frame does not have it yet.
static uint64_t present_word(const struct mf_jvm_stepping *stepping, uint64_t address)
{
	const struct mf_frame_step *step = stepping->step;
	uint64_t word;
	return !stepping->ahead.path.has_made_frame && address >= step->frame->sp &&
			       step->stack.read(step->stack.arg, address, &word) ?
		       word :
		       0;
}

// A frame has a last sp only while it calls a Java method. If that is far above our sp, rbp is left over from an older
// frame, and compiled frames lie between.
static bool is_older_frame(const struct mf_jvm_stepping *stepping, uint64_t fp)
{
	uint64_t last_sp = present_word(stepping, slot_at(fp, LAST_SP_SLOT));
	// From JDK 21 or 22 it is a count of words from rbp.
	if ((int64_t)last_sp < 0)
		last_sp = fp + last_sp * MF_WORD;
	return last_sp > stepping->step->frame->sp + MOST_BELOW_LAST_SP;
}

// False if the frame is not that method's.
static bool find_line(const struct mf_jvm_stepping *stepping, uint64_t fp, const struct mf_java_method *method,
		      int *ret)
{
	const struct mf_frame_step *step = stepping->step;
	unsigned version = stepping->jvm->layout.version;
	uint64_t at = present_word(stepping, slot_at(fp, version == JDK_8 ? BYTECODE_SLOT_IN_JDK_8 : BYTECODE_SLOT));
	// The interpreter has its place in r13, and saves that only before a call.
	if (step->frame->interrupted && mf_register_known(step->registers, MF_R13) &&
	    mf_span_holds(method->bytecode, step->registers->value[MF_R13]))
		at = step->registers->value[MF_R13];
	// During a collection, JDK 8 has an offset there.
	if (version == JDK_8 && at && at < mf_span_size(method->bytecode))
		at += method->bytecode.start;
	// As a loop moves to compiled code, some versions save that code's address instead.
	if (mf_code_cache_heap(&stepping->jvm->code_cache, at)) {
		*ret = 0;
		return true;
	}
	*ret = mf_java_method_line(method, version, at ? at - method->bytecode.start : 0);
	return !at || !mf_span_size(method->bytecode) || mf_span_holds(method->bytecode, at);
}

static enum mf_unwind_status step_whole_frame(struct mf_jvm_stepping *stepping, bool is_in_call)
{
	const struct mf_lookahead *ahead = &stepping->ahead;
	struct mf_jvm *jvm = stepping->jvm;
	uint64_t fp = ahead->path.registers.value[MF_RBP];
	if (!mf_register_known(&ahead->path.registers, MF_RBP))
		return MF_UNWIND_NEEDS_REGISTER;
	struct mf_maybe_word address = mf_lookahead_word(ahead, slot_at(fp, METHOD_SLOT));
	struct mf_maybe_word sp = mf_lookahead_word(ahead, slot_at(fp, CALLERS_SP_SLOT));
	if (!address.is_known || !sp.is_known || sp.value <= fp || (!is_in_call && is_older_frame(stepping, fp)))
		return MF_UNWIND_HALF_MADE;
	const struct mf_java_method *method = mf_jvm_method(jvm, stepping->step->code, address.value);
	int line;
	if (!method || !find_line(stepping, fp, method, &line))
		return MF_UNWIND_HALF_MADE;
	stepping->step->frame->label =
		mf_java_label(jvm, &(struct mf_source_place){ method->name, method->file, .line = line }, 1);
	return mf_jvm_return_by_record(stepping, fp, sp.value) ? MF_UNWIND_OK : MF_UNWIND_HALF_MADE;
}

static bool has_pushed_method(const struct mf_lookahead *ahead)
{
	const struct mf_registers *registers = &ahead->path.registers;
	return registers->value[MF_RSP] == slot_at(registers->value[MF_RBP], METHOD_SLOT);
}

// Gives MF_SIGHT_PUSH once a method's entry has made enough of the frame.
static enum mf_sight look_ahead(struct mf_jvm_stepping *stepping, enum mf_codelet_kind kind)
{
	mf_lookahead_start(&stepping->ahead, stepping->step, stepping->jvm->code_cache.interpreter, MOST_STEPS);
	for (;;) {
		enum mf_sight sight = mf_lookahead_next(&stepping->ahead);
		if (sight == MF_SIGHT_PUSH ? kind == MF_CODELET_METHOD_ENTRY && has_pushed_method(&stepping->ahead) :
					     sight != MF_SIGHT_CALL && sight != MF_SIGHT_STEADY)
			return sight;
	}
}

static bool step_without_frame(struct mf_jvm_stepping *stepping, enum mf_sight sight)
{
	if (!mf_jvm_return_at_end(stepping, sight))
		return false;
	stepping->step->frame->code_kind = MF_CODE_TRAMPOLINE;
	return true;
}

enum mf_unwind_status mf_jvm_step_interpreted(struct mf_jvm_stepping *stepping)
{
	enum mf_codelet_kind kind = mf_codelet_kind(&stepping->jvm->code_cache, stepping->step->frame->pc);
	bool is_in_call = kind >= MF_CODELET_RETURN;
	enum mf_sight sight = is_in_call ? MF_SIGHT_NOTHING : look_ahead(stepping, kind);
	// The frame is whole if the code comes to the next bytecode or to taking the frame down.
	if (sight >= MF_SIGHT_RETURN && sight != MF_SIGHT_TABLE_JUMP && step_without_frame(stepping, sight))
		return MF_UNWIND_OK;
	if (sight != MF_SIGHT_PUSH)
		mf_lookahead_stay(&stepping->ahead, stepping->step);
	const struct mf_jit_label *interpreter = stepping->step->frame->label;
	enum mf_unwind_status status = step_whole_frame(stepping, is_in_call);
	// A loop that moves to compiled code gets there by such a jump too, after its frame has gone.
	if (status != MF_UNWIND_HALF_MADE || sight != MF_SIGHT_TABLE_JUMP ||
	    !step_without_frame(stepping, look_ahead(stepping, kind)))
		return status;
	stepping->step->frame->label = interpreter;
	return MF_UNWIND_OK;
}

bool mf_jvm_skip_unfilled_frames(struct mf_jvm_stepping *stepping)
{
	const struct mf_frame_step *step = stepping->step;
	struct mf_registers *registers = step->registers;
	for (size_t i = 0; i < MAX_UNFILLED_FRAMES; i++) {
		if (mf_codelet_kind(&stepping->jvm->code_cache, registers->value[MF_RIP]) != MF_CODELET_DEOPTIMISED)
			return true;
		uint64_t fp = registers->value[MF_RBP];
		struct mf_maybe_word sp = mf_lookahead_word(&stepping->ahead, slot_at(fp, CALLERS_SP_SLOT));
		if (!mf_register_known(registers, MF_RBP) || !sp.is_known || sp.value <= fp ||
		    !mf_jvm_return_by_record(stepping, fp, sp.value))
			break;
		step->frame->gap_after = MF_UNWIND_HALF_MADE;
	}
	step->frame->gap_after = MF_UNWIND_OK;
	return false;
}
