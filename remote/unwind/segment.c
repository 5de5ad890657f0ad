#include "unwind/segment.h"

#include "target/code.h"
#include "unwind/anchors.h"
#include "unwind/epilogue.h"
#include "unwind/frame_chain.h"
#include "unwind/frame_pointer.h"
#include "unwind/missing_register.h"
#include "unwind/musl.h"
#include "unwind/repairs.h"
#include "unwind/stubs.h"

// A caller may lie lower in memory than its callee only across a change of stacks. A loop in a damaged stack looks like
// such a change, so the number of changes is bounded.
#define MAX_STACK_CHANGES 16

static inline void note_registers(struct mf_native_frame *frame, const struct mf_registers *registers)
{
	for (size_t i = 0; i < MF_CALLEE_SAVED_COUNT; i++) {
		if (mf_register_known(registers, mf_callee_saved[i])) {
			frame->saved[i] = registers->value[mf_callee_saved[i]];
			frame->saved_known |= (mf_saved_mask)(1U << i);
		}
	}
}

static enum mf_unwind_status step_directly(struct mf_walk *walk, struct mf_instruction at,
					   struct mf_native_frame *frame)
{
	struct mf_step step;
	enum mf_unwind_status status =
		mf_accessors_step(walk->walker->accessors, at, &walk->registers, walk->stack, &step);
	if (status == MF_UNWIND_OK) {
		if (frame->interrupted)
			mf_repair_interrupted_step(&walk->registers, &step);
		walk->registers = step.caller;
		frame->signal = step.signal;
	}
	return status;
}

// There is no rule on the direct path.
static inline enum mf_unwind_status step_by_cfi(struct mf_walk *walk, const struct mf_rule *rule,
						struct mf_instruction at, struct mf_native_frame *frame)
{
	switch (rule ? rule->kind : MF_RULE_COMPLEX) {
	case MF_RULE_PLAIN:
		return mf_rule_apply(rule, walk->snapshot, &walk->registers);
	case MF_RULE_ROOT:
		return MF_UNWIND_ROOT;
	case MF_RULE_SIGNAL:
		frame->signal = true;
		return mf_step_signal_frame(walk->stack, &walk->registers);
	case MF_RULE_COMPLEX:
		return step_directly(walk, at, frame);
	default:
		return MF_UNWIND_NO_INFO;
	}
}

// Only for a function of an ELF image, as such code is a compiler's work and keeps to the calling convention.
static bool step_by_epilogue(const struct mf_frame_step *step, const struct mf_jit_code *code)
{
	uint64_t pc = step->frame->pc;
	if (!code->details || !code->details->object.elf)
		return false;
	struct mf_rule *rule = mf_map_get(&code->details->epilogue_rules, pc);
	if (!rule) {
		if (!(rule = mf_malloc(sizeof *rule)) || !mf_map_put(&code->details->epilogue_rules, pc, rule)) {
			free(rule);
			return false;
		}
		mf_rule_from_epilogue(step->code->target, code->span, pc, rule);
	}
	struct mf_registers caller = *step->registers;
	if (rule->kind != MF_RULE_PLAIN || mf_rule_apply_through(rule, step->stack, &caller) != MF_UNWIND_OK ||
	    !mf_follows_call(step->code, caller.value[MF_PC], NULL))
		return false;
	*step->registers = caller;
	return true;
}

// A feed can lag behind its JIT, and V8 maps a second copy of its builtins that it does not list.
static enum mf_unwind_status step_unlisted(struct mf_walk *walk, const struct mf_frame_step *step, uint64_t address)
{
	if (!mf_code_map_misses(step->code_map, address))
		return MF_UNWIND_NO_INFO;
	struct mf_module *module = mf_modules_find(walk->walker->modules, address);
	const struct mf_symbol *symbol = module ? mf_file_find_function(module->file, address - module->bias) : NULL;
	struct mf_jit_code code = { 0 };
	if (symbol)
		code.span = (struct mf_span){ symbol->span.start + module->bias, symbol->span.end + module->bias };
	return mf_step_by_frame_pointer(walk->walker, step, &code, &walk->guessed);
}

static enum mf_unwind_status step_announced(struct mf_walk *walk, const struct mf_frame_step *step, uint64_t address)
{
	struct mf_jit_code *code = mf_code_map_find(step->code_map, address).code;
	if (!code)
		return step_unlisted(walk, step, address);
	step->frame->code_kind = MF_CODE_GENERATED;
	if (!mf_jit_code_find_fde(code, address))
		return step_by_epilogue(step, code) ?
			       MF_UNWIND_OK :
			       mf_step_by_frame_pointer(walk->walker, step, code, &walk->guessed);

	struct mf_instruction at = { address, code };
	const struct mf_rule *rule = NULL;
	if (!(walk->flags & MF_WALK_DIRECT) &&
	    !(rule = mf_walker_cached_rule(walk->walker, &code->details->rules, address - code->bias, at)))
		return MF_UNWIND_NO_MEMORY;
	// No thread starts in generated code. A JIT marks a frame as the root to end an unwinding
	// that it cannot describe.
	enum mf_unwind_status status = step_by_cfi(walk, rule, at, step->frame);
	return status == MF_UNWIND_ROOT ? MF_UNWIND_NO_INFO : status;
}

// A JIT may map its memory from a file, to see it twice with different rights.
static bool is_generated(struct mf_modules *modules, uint64_t address)
{
	static const char *const memory_files[] = { "/memfd:*", "/dev/zero", "/dev/shm/*", "/SYSV*", NULL };
	struct mf_module *module = mf_modules_find(modules, address);
	return !module || (!mf_module_load(module) && mf_matches_any(module->file->path, memory_files));
}

static const struct mf_unwind_hook *find_claimant(const struct mf_walk *walk, uint64_t address)
{
	MF_EACH(hook, walk->hooks)
		if (hook->ops->claims_code && hook->ops->claims_code(hook->runtime, address))
			return hook;
	return NULL;
}

static enum mf_unwind_status step_without_module_cfi(struct mf_walk *walk, uint64_t address,
						     struct mf_native_frame *frame)
{
	struct mf_walker *walker = walk->walker;
	struct mf_frame_step step = { walker->code_map, &walker->code, walk->stack, frame, &walk->registers };
	if (is_generated(walker->modules, address))
		frame->code_kind = MF_CODE_GENERATED;
	const struct mf_unwind_hook *claimant = find_claimant(walk, address);
	enum mf_unwind_status status =
		claimant ? claimant->ops->step(claimant->runtime, claimant->copy, &step) : MF_UNWIND_NO_INFO;
	if (status == MF_UNWIND_NO_INFO)
		status = mf_step_stub(walk, &step);
	if (status == MF_UNWIND_NO_INFO) {
		status = mf_step_musl(walker, &step);
		walk->guessed = status == MF_UNWIND_OK;
	}
	MF_EACH(hook, walk->hooks)
		if (status == MF_UNWIND_NO_INFO && frame->code_kind == MF_CODE_GENERATED && !hook->ops->claims_code)
			status = hook->ops->step(hook->runtime, hook->copy, &step);
	return status == MF_UNWIND_NO_INFO ? step_announced(walk, &step, address) : status;
}

static bool guess_frame_pointer(struct mf_walk *walk, uint64_t address, const struct mf_native_stack *stack)
{
	struct mf_walker *walker = walk->walker;
	const struct mf_rule *rule = walk->flags & MF_WALK_GUESS ? mf_walker_rule(walker, address) : NULL;
	walk->guessed = rule && mf_guess_frame_pointer(walker->modules, address, rule, &walker->code, walk->stack,
						       walk->refuted_cfa, &walk->registers);
	if (walk->guessed && !walk->guessed_at)
		walk->guessed_at = stack->frames.count;
	return walk->guessed;
}

// A call through a bad pointer faults before anything is pushed. In a running process, though, an address that we do
// not know is most likely new code.
static bool step_out_of_bad_call(struct mf_walk *walk, const struct mf_native_frame *frame)
{
	bool is_null = frame->pc < MF_PAGE_SIZE;
	struct mf_registers caller = walk->registers;
	if ((!is_null && walk->walker->modules->target->is_running) ||
	    mf_return_at_entry(walk->stack, &caller) != MF_UNWIND_OK ||
	    !mf_follows_call(&walk->walker->code, caller.value[MF_PC], NULL))
		return false;
	walk->registers = caller;
	walk->guessed = !is_null;
	return true;
}

static enum mf_unwind_status step_otherwise(struct mf_walk *walk, enum mf_unwind_status failure,
					    const struct mf_rule *rule, uint64_t address, struct mf_native_stack *stack)
{
	struct mf_native_frame *frame = &stack->frames.items[stack->frames.count - 1];
	if (failure == MF_UNWIND_NEEDS_REGISTER && mf_find_missing_register(walk, frame)) {
		note_registers(frame, &walk->registers);
		return step_by_cfi(walk, rule, (struct mf_instruction){ .address = address }, frame);
	}
	if (walk->flags & MF_WALK_KNOWN_RULES)
		return failure;
	if (failure == MF_UNWIND_NOT_CODE && step_out_of_bad_call(walk, frame))
		return MF_UNWIND_OK;
	if (failure == MF_UNWIND_NO_INFO)
		return step_without_module_cfi(walk, address, frame);
	// The code that CPython 3.14 compiles saves the frame pointer where it likes. But only a call of the evaluator
	// enters that code, and the call's anchor gives the frame pointer.
	bool is_under_compiled_python = stack->frames.count > 1 && frame[-1].code_kind == MF_CODE_COMPILED_PYTHON;
	if (failure != MF_UNWIND_NEEDS_REGISTER)
		return failure;
	if (is_under_compiled_python && mf_find_evaluator_frame_pointer(walk, frame))
		note_registers(frame, &walk->registers);
	else if (!guess_frame_pointer(walk, address, stack))
		return failure;
	return step_by_cfi(walk, rule, (struct mf_instruction){ .address = address }, frame);
}

static bool made_progress(struct mf_walk *walk, const struct mf_native_frame *frame, uint64_t fp_before)
{
	uint64_t cfa = walk->registers.value[MF_SP];
	// A leaf may have no frame at all, and nor has vfork, which takes its return address off the stack.
	if (cfa > frame->sp || (cfa == frame->sp && frame->interrupted && !frame->signal))
		return true;
	// libffi's call may keep its saved registers in its caller's frame.
	if (MF_HAS_LINK_REGISTER && cfa == frame->sp)
		return walk->registers.value[MF_FP] > fp_before;
	return cfa != frame->sp && ++walk->stack_changes <= MAX_STACK_CHANGES;
}

// Some JITs take the right to execute away while they write.
static bool is_code(const struct mf_walk *walk, uint64_t address)
{
	const struct mf_mapping *mapping = mf_mappings_find(&walk->walker->modules->target->mappings, address);
	return mapping && (mapping->executable || (!(walk->flags & MF_WALK_KNOWN_RULES) &&
						   mf_code_map_knows(walk->walker->code_map, address)));
}

// Gives no rule on the direct path.
static enum mf_unwind_status find_rule(struct mf_walk *walk, uint64_t address, const struct mf_rule **ret)
{
	bool direct = walk->flags & MF_WALK_DIRECT;
	*ret = direct ? NULL : mf_map_get(&walk->walker->rules, address);
	if (*ret)
		return MF_UNWIND_OK;
	if (!is_code(walk, address) && !find_claimant(walk, address))
		return MF_UNWIND_NOT_CODE;
	if (direct)
		return MF_UNWIND_OK;
	if (walk->flags & MF_WALK_KNOWN_RULES)
		return MF_UNWIND_NOT_LEARNED;
	*ret = mf_walker_rule(walk->walker, address);
	return *ret ? MF_UNWIND_OK : MF_UNWIND_NO_MEMORY;
}

static struct mf_native_frame *add_frame(struct mf_native_stack *stack, const struct mf_registers *registers)
{
	if (!mf_vec_reserve(&stack->frames, stack->frames.count + 1))
		return NULL;
	struct mf_native_frame *frame = &stack->frames.items[stack->frames.count++];
	// Field by field, since GCC clears a struct of this size by a string instruction, which slows a step by a
	// sixth.
	frame->pc = registers->value[MF_PC];
	frame->sp = registers->value[MF_SP];
	frame->label = NULL;
	frame->cfa = 0;
	memset(frame->saved, 0, sizeof *frame - offsetof(struct mf_native_frame, saved));
	note_registers(frame, registers);
	return frame;
}

static bool starts_coroutine(struct mf_walk *walk, uint64_t address, struct mf_native_frame *frame)
{
	struct mf_frame_step step = { walk->walker->code_map, &walk->walker->code, walk->stack, frame,
				      &walk->registers };
	MF_EACH(hook, walk->hooks)
		if (hook->ops->coroutine_code && mf_span_holds(hook->ops->coroutine_code(hook->runtime), address))
			return hook->ops->starts_coroutine(hook->runtime, hook->copy, &step);
	return false;
}

enum mf_unwind_status mf_walk_segment(struct mf_walk *walk, struct mf_native_stack *stack)
{
	while (stack->frames.count < MF_MAX_DEPTH) {
		uint64_t *pc = &walk->registers.value[MF_PC];
		if (!walk->interrupted)
			*pc = mf_strip_signature(&walk->walker->modules->target->mappings, *pc);
		uint64_t address = mf_code_address(*pc, walk->interrupted);
		uint64_t fp_before = walk->registers.value[MF_FP];
		const struct mf_rule *rule;
		enum mf_unwind_status status = find_rule(walk, address, &rule);
		// A pc from the kernel is a fact, but a return address that leads nowhere is no frame.
		if (status == MF_UNWIND_NOT_CODE && !walk->interrupted)
			return status;
		struct mf_native_frame *frame = add_frame(stack, &walk->registers);
		if (!frame)
			return MF_UNWIND_NO_MEMORY;
		frame->interrupted = walk->interrupted;
		frame->guessed = walk->guessed;
		walk->guessed = false;
		if (mf_span_holds(walk->coroutine_code, address) && starts_coroutine(walk, address, frame)) {
			stack->is_coroutine = true;
			return MF_UNWIND_ROOT;
		}
		if (status == MF_UNWIND_OK)
			status = step_by_cfi(walk, rule, (struct mf_instruction){ .address = address }, frame);
		if (status != MF_UNWIND_OK &&
		    (status = step_otherwise(walk, status, rule, address, stack)) != MF_UNWIND_OK)
			return status;
		if (!made_progress(walk, frame, fp_before))
			return MF_UNWIND_NO_PROGRESS;
		frame->cfa = walk->registers.value[MF_SP];
		walk->interrupted = frame->signal;
		if (frame->cfa >= walk->last_cfa)
			return MF_UNWIND_OK;
	}
	return MF_UNWIND_TOO_DEEP;
}
