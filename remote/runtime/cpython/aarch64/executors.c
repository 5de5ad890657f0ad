// The shim makes a frame record. An executor of 3.15 leaves x29 pointing to that record. One of 3.14 does so too,
// except around its calls, for which it makes a record of its own.
#include "runtime/cpython/executors.h"

#include "target/aarch64/code.h"

// At one instruction of a shim. All are distances below the CFA.
struct shim_frame {
	uint64_t sp, record;
	uint64_t saved[MF_SP]; // by register; 0 while the register has the caller's value
};

struct shim {
	struct mf_span span;
	uint64_t after_call;
	struct shim_frame in_call, at_pc;
};

static void execute(struct shim_frame *frame, const struct mf_decoded *at)
{
	if (at->base != MF_SP)
		return;
	uint64_t depth = frame->sp - (uint64_t)at->value;
	if (at->operation == MF_OP_ADD) {
		frame->record = at->first == MF_FP ? depth : frame->record;
		frame->sp = at->first == MF_SP ? depth : frame->sp;
	} else if (at->operation == MF_OP_STORE || at->operation == MF_OP_LOAD) {
		if (at->first < MF_SP)
			frame->saved[at->first] = at->operation == MF_OP_STORE ? depth : 0;
		if (at->second < MF_SP)
			frame->saved[at->second] = at->operation == MF_OP_STORE ? depth - MF_WORD : 0;
		frame->sp -= (uint64_t)at->writeback;
	}
}

static bool saves_everything(const struct shim_frame *frame)
{
	MF_EACH_IN(number, mf_callee_saved)
		if (!frame->saved[*number])
			return false;
	return frame->saved[MF_FP] == frame->record && frame->saved[MF_X30] == frame->record - MF_WORD;
}

// A shim has no branch, and one call.
static bool read_shim(struct mf_snapshot *memory, uint64_t start, uint64_t pc, struct shim *ret)
{
	struct mf_code_excerpt code;
	mf_code_excerpt_read(&code, memory, start + MF_CODE_EXCERPT_REACH);
	struct shim_frame frame = { 0 };
	*ret = (struct shim){ .span = { start, start } };
	while (mf_span_size(ret->span) < MF_MAX_SHIM_SIZE) {
		if (ret->span.end == pc)
			ret->at_pc = frame;
		struct mf_decoded at = mf_decode_in_excerpt(&code, ret->span.end);
		ret->span.end += MF_INSTRUCTION_SIZE;
		if (!ret->after_call && (at.operation == MF_OP_CALL || at.operation == MF_OP_CALL_REGISTER)) {
			ret->after_call = ret->span.end;
			ret->in_call = frame;
		} else if (mf_changes_flow(at.operation)) {
			return at.operation == MF_OP_RETURN && !frame.sp && saves_everything(&ret->in_call);
		}
		execute(&frame, &at);
	}
	return false;
}

bool mf_shim_is_at(struct mf_snapshot *memory, uint64_t start)
{
	struct shim shim;
	return read_shim(memory, start, start, &shim);
}

static bool find_shim(const struct mf_executors *executors, struct mf_snapshot *memory, uint64_t pc, struct shim *ret)
{
	uint64_t start = mf_shim_start(executors, pc);
	return start && read_shim(memory, start, pc, ret) && mf_span_holds(ret->span, pc);
}

static uint64_t unsigned_address(const struct mf_frame_step *step, uint64_t return_address)
{
	return mf_strip_signature(&step->code->target->mappings, return_address);
}

static enum mf_unwind_status step_shim(const struct mf_executors *executors, const struct mf_frame_step *step,
				       const struct shim_frame *frame)
{
	struct mf_registers caller = *step->registers;
	uint64_t cfa = step->frame->sp + frame->sp;
	for (unsigned number = MF_X19; number <= MF_X30; number++) {
		uint64_t value;
		if (!frame->saved[number])
			continue;
		if (!step->stack.read(step->stack.arg, cfa - frame->saved[number], &value))
			return MF_UNWIND_UNREADABLE;
		mf_register_set(&caller, number, value);
	}
	enum mf_unwind_status status = mf_return_at_entry(step->stack, &caller);
	if (status != MF_UNWIND_OK)
		return status;
	if (!mf_returns_to_evaluator(executors, step, unsigned_address(step, caller.value[MF_PC])))
		return MF_UNWIND_NO_INFO;
	mf_register_set(&caller, MF_SP, cfa);
	*step->registers = caller;
	step->frame->code_kind = MF_CODE_COMPILED_PYTHON;
	return MF_UNWIND_OK;
}

// 0 if it cannot be read.
static uint64_t return_address_in(const struct mf_frame_step *step, uint64_t record)
{
	uint64_t word;
	return step->stack.read(step->stack.arg, record + MF_WORD, &word) ? unsigned_address(step, word) : 0;
}

// Moves `record` from the executor's own frame record, if it has one, to the shim's.
static bool find_calling_shim(const struct mf_executors *executors, const struct mf_frame_step *step, uint64_t *record,
			      struct shim *ret)
{
	if (find_shim(executors, step->code, return_address_in(step, *record), ret))
		return step->stack.read(step->stack.arg, *record, record);
	uint64_t link = mf_register_known(step->registers, MF_X30) ? step->registers->value[MF_X30] : 0;
	return find_shim(executors, step->code,
			 executors->entry.start ? executors->entry.start : unsigned_address(step, link), ret);
}

static enum mf_unwind_status step_executor(const struct mf_executors *executors, const struct mf_frame_step *step)
{
	if (!mf_is_executor_code(executors, step->code, mf_code_address(step->frame->pc, step->frame->interrupted)))
		return MF_UNWIND_NO_INFO;
	if (!mf_register_known(step->registers, MF_FP))
		return MF_UNWIND_NEEDS_REGISTER;
	uint64_t record = step->registers->value[MF_FP];
	struct shim shim;
	if (!find_calling_shim(executors, step, &record, &shim))
		return MF_UNWIND_NO_INFO;
	uint64_t sp = record + shim.in_call.record - shim.in_call.sp;
	if (sp - step->frame->sp > MF_MAX_EXECUTOR_STACK ||
	    !mf_returns_to_evaluator(executors, step, return_address_in(step, record)))
		return MF_UNWIND_NO_INFO;
	step->frame->code_kind = MF_CODE_COMPILED_PYTHON;
	step->registers->known = 0;
	mf_register_set(step->registers, MF_PC, shim.after_call);
	mf_register_set(step->registers, MF_SP, sp);
	mf_register_set(step->registers, MF_FP, record);
	return MF_UNWIND_OK;
}

enum mf_unwind_status mf_executors_step(const struct mf_executors *executors, const struct mf_frame_step *step)
{
	struct shim shim;
	if (!executors->possible)
		return MF_UNWIND_NO_INFO;
	return find_shim(executors, step->code, step->frame->pc, &shim) ? step_shim(executors, step, &shim.at_pc) :
									  step_executor(executors, step);
}
