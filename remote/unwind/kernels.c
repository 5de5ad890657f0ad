#include "unwind/kernels.h"

#include "jit/advice.h"
#include "target/code.h"
#include "unwind/anchors.h"
#include "unwind/calls.h"
#include "unwind/epilogue.h"
#include "unwind/trial.h"

// Nothing says where a kernel begins or ends. oneDNN gives one at most 256 kB, unless it asks for more.
#define REACH_FORWARD (256 * MF_KIB)
#define REACH_BACK (16 * MF_KIB)
// A kernel may have subroutines of its own.
#define MAX_KERNEL_FRAMES 4
#define MAX_REMEMBERED_RULES 100000

struct kernel_rule {
	struct mf_rule rule;
	uint64_t code_hash; // of the bytes around the pc, since another kernel may come to lie there
};

static const struct mf_rule *rule_at(struct mf_walker *walker, uint64_t pc)
{
	struct mf_target *target = walker->modules->target;
	const struct mf_mapping *mapping = mf_mappings_find(&target->mappings, pc);
	struct mf_code_excerpt excerpt;
	mf_code_excerpt_read(&excerpt, &walker->code, pc);
	if (!mapping || !mf_span_holds(excerpt.span, pc))
		return NULL;
	uint64_t hash = mf_hash_bytes(excerpt.bytes + (excerpt.span.start - excerpt.base), mf_span_size(excerpt.span));
	if (walker->kernel_rules.count > MAX_REMEMBERED_RULES)
		mf_map_clear(&walker->kernel_rules, free);
	struct kernel_rule *known = mf_map_get(&walker->kernel_rules, pc);
	if (known && known->code_hash == hash)
		return &known->rule;
	if (!known && (!(known = mf_malloc(sizeof *known)) || !mf_map_put(&walker->kernel_rules, pc, known))) {
		free(known);
		return NULL;
	}
	struct mf_span near = { pc - MF_MIN(pc - mapping->span.start, REACH_BACK),
				pc + MF_MIN(mapping->span.end - pc, REACH_FORWARD) };
	mf_rule_from_epilogue(target, near, pc, &known->rule);
	known->code_hash = hash;
	return &known->rule;
}

// Any other failure only shows that the guess was wrong, but a missing register can be had by another attempt.
static enum mf_unwind_status as_failure(enum mf_unwind_status status)
{
	return status == MF_UNWIND_NEEDS_REGISTER ? status : MF_UNWIND_NO_INFO;
}

// A file's code reaches generated code only through a pointer, by a call or a tail call. A kernel calls its subroutines
// directly.
static enum mf_unwind_status follow_to_return(const struct mf_walk *walk, struct mf_registers *registers,
					      bool *is_subroutine)
{
	struct mf_walker *walker = walk->walker;
	const struct mf_rule *rule = rule_at(walker, registers->value[MF_PC]);
	struct mf_span kernel = { registers->value[MF_PC], registers->value[MF_PC] + 1 };
	uint64_t sp = registers->value[MF_SP];
	uint64_t callee;
	enum mf_unwind_status status = rule && rule->kind == MF_RULE_PLAIN ?
					       mf_rule_apply_through(rule, walk->stack, registers) :
					       MF_UNWIND_NO_INFO;
	if (status != MF_UNWIND_OK)
		return as_failure(status);
	registers->value[MF_PC] = mf_strip_signature(&walker->modules->target->mappings, registers->value[MF_PC]);
	if (registers->value[MF_SP] < sp + (MF_HAS_LINK_REGISTER ? 0 : MF_WORD) ||
	    !mf_follows_call(&walker->code, registers->value[MF_PC], &callee))
		return MF_UNWIND_NO_INFO;
	if (callee && mf_modules_find(walker->modules, callee))
		return mf_call_may_lead_to(walker, registers->value[MF_PC], kernel) ? MF_UNWIND_OK : MF_UNWIND_NO_INFO;
	*is_subroutine = callee && !mf_modules_find(walker->modules, registers->value[MF_PC]);
	return MF_UNWIND_OK;
}

// The stack must lead on to its root, or at least to the call of the evaluator that runs the next Python frame.
static enum mf_unwind_status check_callers(const struct mf_walk *walk, const struct mf_registers *caller)
{
	enum mf_unwind_status status = mf_try_walk(walk, caller, 0, UINT64_MAX);
	if (status == MF_UNWIND_ROOT)
		return MF_UNWIND_OK;
	MF_EACH(frame, &walk->walker->trial.frames) {
		const struct mf_anchoring *anchoring = mf_anchoring_of_code(walk, frame->pc - 1);
		if (anchoring && anchoring->anchors.addresses.count &&
		    mf_native_frame_owns(frame, anchoring->anchors.addresses.items[0]))
			return MF_UNWIND_OK;
	}
	return as_failure(status);
}

static enum mf_unwind_status find_caller(const struct mf_walk *walk, struct mf_native_stack *stack,
					 struct mf_registers *caller)
{
	for (int count = 0; count < MAX_KERNEL_FRAMES; count++) {
		bool is_subroutine = false;
		enum mf_unwind_status status = follow_to_return(walk, caller, &is_subroutine);
		if (status != MF_UNWIND_OK)
			return status;
		stack->frames.items[stack->frames.count - 1].cfa = caller->value[MF_SP];
		if (!is_subroutine)
			return check_callers(walk, caller);
		struct mf_native_frame frame = {
			.pc = caller->value[MF_PC],
			.sp = caller->value[MF_SP],
			.guessed = true,
			.code_kind = MF_CODE_GENERATED,
		};
		if (!mf_vec_push(&stack->frames, frame))
			return MF_UNWIND_NO_MEMORY;
	}
	return MF_UNWIND_NO_INFO;
}

bool mf_step_out_of_kernel(struct mf_walk *walk, struct mf_native_stack *stack)
{
	size_t count = stack->frames.count;
	struct mf_native_frame kernel = stack->frames.items[count - 1];
	struct mf_registers caller = walk->registers;
	if (kernel.code_kind != MF_CODE_GENERATED || !kernel.interrupted)
		return false;
	enum mf_unwind_status status = find_caller(walk, stack, &caller);
	if (status != MF_UNWIND_OK) {
		stack->frames.count = count;
		stack->frames.items[count - 1] = kernel;
		// With every register at hand, the one that was missed was lost further out.
		stack->end = walk->registers.known == MF_ALL_REGISTERS ? MF_UNWIND_NO_INFO : status;
		return false;
	}
	if (!mf_code_map_knows(walk->walker->code_map, kernel.pc))
		mf_advise_on_nameless_kernel(walk->walker->modules, caller.value[MF_PC]);
	walk->registers = caller;
	walk->interrupted = false;
	walk->guessed = true;
	return true;
}
