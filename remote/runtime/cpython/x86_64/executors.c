// The shim pushes the callee-saved registers. The executor has no frame pointer, but uses little stack. So its caller
// is found just above its sp: a return address into the shim, confirmed by a return address into the evaluator in the
// shim's own return slot.
#include "runtime/cpython/executors.h"
#include "target/x86_64/code.h"

#define MAX_CALLER_FRAME (4 * MF_KIB)
#define STACK_ALIGNMENT 16
#define MIN_PUSHES 5
#define MAX_PUSHES (MF_CALLEE_SAVED_COUNT + 1) // one more push aligns the stack

#define DROP_WORD "48 83 c4 08" // add $8,%rsp
#define RETURN "c3"

struct saved_register {
	const char *push, *pop;
	enum mf_register number;
};

static const struct saved_register saved_registers[] = {
	{ "53", "5b", MF_RBX },	      { "55", "5d", MF_RBP },	    { "41 54", "41 5c", MF_R12 },
	{ "41 55", "41 5d", MF_R13 }, { "41 56", "41 5e", MF_R14 }, { "41 57", "41 5f", MF_R15 },
	{ "50", DROP_WORD, MF_RAX },
};

struct shim {
	struct mf_span span;
	size_t push_count;
	const struct saved_register *pushed[MAX_PUSHES];
	uint64_t pushed_by[MAX_PUSHES], popped_by[MAX_PUSHES]; // the address after each instruction
	bool keeps_frame_pointer;
};

static const struct saved_register *find_push(const struct mf_code_excerpt *code, uint64_t address)
{
	MF_EACH_IN(saved, saved_registers)
		if (mf_code_matches(code, address, saved->push))
			return saved;
	return NULL;
}

static bool has_epilogue_at(const struct mf_code_excerpt *code, uint64_t address, struct shim *shim)
{
	for (size_t i = shim->push_count; i-- > 0;) {
		if (!mf_code_matches(code, address, shim->pushed[i]->pop))
			return false;
		shim->popped_by[i] = address += mf_pattern_length(shim->pushed[i]->pop);
	}
	shim->span.end = address + 1;
	return mf_code_matches(code, address, RETURN);
}

static bool read_shim(struct mf_snapshot *memory, uint64_t start, struct shim *ret)
{
	struct mf_code_excerpt code;
	mf_code_excerpt_read(&code, memory, start + MF_CODE_EXCERPT_REACH);
	*ret = (struct shim){ .span.start = start };
	uint64_t at = start + (mf_code_matches(&code, start, MF_ENDBR64) ? mf_pattern_length(MF_ENDBR64) : 0);
	for (const struct saved_register *saved; ret->push_count < MAX_PUSHES && (saved = find_push(&code, at));) {
		ret->pushed[ret->push_count] = saved;
		ret->pushed_by[ret->push_count++] = at += mf_pattern_length(saved->push);
		if (ret->push_count == 1 && mf_code_matches(&code, at, MF_SET_FRAME_POINTER)) {
			ret->keeps_frame_pointer = true;
			at += mf_pattern_length(MF_SET_FRAME_POINTER);
		}
	}
	for (; ret->push_count >= MIN_PUSHES && at < start + MF_MAX_SHIM_SIZE; at++)
		if (has_epilogue_at(&code, at, ret))
			return true;
	return false;
}

bool mf_shim_is_at(struct mf_snapshot *memory, uint64_t start)
{
	struct shim shim;
	return read_shim(memory, start, &shim);
}

static bool find_shim(const struct mf_executors *executors, struct mf_snapshot *memory, uint64_t address,
		      struct shim *ret)
{
	uint64_t start = mf_shim_start(executors, address);
	return start && read_shim(memory, start, ret) && mf_span_holds(ret->span, address);
}

static bool returns_to_evaluator(const struct mf_executors *executors, const struct mf_frame_step *step, uint64_t slot)
{
	uint64_t word;
	return step->stack.read(step->stack.arg, slot, &word) && mf_returns_to_evaluator(executors, step, word);
}

static enum mf_unwind_status step_shim(const struct mf_executors *executors, const struct mf_frame_step *step,
				       const struct shim *shim)
{
	size_t depth = 0;
	while (depth < shim->push_count && step->frame->pc >= shim->pushed_by[depth] &&
	       step->frame->pc < shim->popped_by[depth])
		depth++;
	uint64_t slot = step->frame->sp + depth * MF_WORD;
	if (!returns_to_evaluator(executors, step, slot))
		return MF_UNWIND_NO_INFO;
	for (size_t i = 0; i < depth; i++) {
		uint64_t value;
		if (!step->stack.read(step->stack.arg, slot - (i + 1) * MF_WORD, &value))
			return MF_UNWIND_UNREADABLE;
		mf_register_set(step->registers, shim->pushed[i]->number, value);
	}
	step->frame->code_kind = MF_CODE_COMPILED_PYTHON;
	return mf_return_from(step->stack, slot, MF_CALLEE_SAVED_MASK, step->registers);
}

static bool is_frame_pointer(const struct mf_frame_step *step, uint64_t value, uint64_t shim_cfa)
{
	uint64_t return_address;
	return value - shim_cfa < MAX_CALLER_FRAME && value % STACK_ALIGNMENT == 0 &&
	       step->stack.read(step->stack.arg, value + MF_WORD, &return_address) &&
	       mf_follows_call(step->code, return_address, NULL);
}

// A handler has no anchor to give its frame pointer. But the executor has either left that register alone or pushed it.
static uint64_t find_handlers_frame_pointer(const struct mf_frame_step *step, uint64_t return_slot, uint64_t shim_cfa)
{
	uint64_t value = step->registers->value[MF_RBP];
	uint64_t lowest =
		mf_register_known(step->registers, MF_RBP) && is_frame_pointer(step, value, shim_cfa) ? value : 0;
	for (uint64_t slot = step->frame->sp; slot < return_slot; slot += MF_WORD)
		if (step->stack.read(step->stack.arg, slot, &value) && (!lowest || value < lowest) &&
		    is_frame_pointer(step, value, shim_cfa))
			lowest = value;
	return lowest;
}

static enum mf_unwind_status step_executor(const struct mf_executors *executors, const struct mf_frame_step *step)
{
	uint64_t word;
	for (uint64_t slot = step->frame->sp;
	     slot - step->frame->sp < MF_MAX_EXECUTOR_STACK && step->stack.read(step->stack.arg, slot, &word);
	     slot += MF_WORD) {
		struct shim shim;
		if (!mf_mappings_hold_code(&step->code->target->mappings, word) ||
		    !find_shim(executors, step->code, word, &shim) ||
		    !returns_to_evaluator(executors, step, slot + (shim.push_count + 1) * MF_WORD))
			continue;
		if (!mf_is_executor_code(executors, step->code,
					 mf_code_address(step->frame->pc, step->frame->interrupted)))
			break;
		step->frame->code_kind = MF_CODE_COMPILED_PYTHON;
		uint64_t frame_pointer = 0;
		if (shim.keeps_frame_pointer)
			frame_pointer = slot + shim.push_count * MF_WORD;
		else if (executors->evaluator->handlers)
			frame_pointer = find_handlers_frame_pointer(step, slot, slot + (shim.push_count + 2) * MF_WORD);
		enum mf_unwind_status status = mf_return_from(step->stack, slot, 0, step->registers);
		if (frame_pointer)
			mf_register_set(step->registers, MF_RBP, frame_pointer);
		return status;
	}
	return MF_UNWIND_NO_INFO;
}

enum mf_unwind_status mf_executors_step(const struct mf_executors *executors, const struct mf_frame_step *step)
{
	struct shim shim;
	if (!executors->possible)
		return MF_UNWIND_NO_INFO;
	return find_shim(executors, step->code, step->frame->pc, &shim) ? step_shim(executors, step, &shim) :
									  step_executor(executors, step);
}
