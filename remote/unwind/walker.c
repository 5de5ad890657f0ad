#include "unwind/walker.h"

#include "unwind/x86_64_frame_pointer.h"
#include "unwind/x86_64_stubs.h"

// A caller may lie lower in memory than its callee only across a change of stacks. A loop in a
// damaged stack looks the same, so their number is bounded.
#define MAX_STACK_CHANGES 16
#define MAX_GUESSES 8

struct walk {
	struct mf_walker *walker;
	unsigned flags;
	struct mf_snapshot *snapshot; // NULL on the direct path through ptrace
	struct mf_stack_reader stack;
	struct mf_registers registers;
	unsigned stack_changes;
	uint64_t refuted_cfa; // the last guess that led nowhere
};

struct mf_error *mf_walker_init(struct mf_walker *walker, struct mf_modules *modules)
{
	*walker = (struct mf_walker){ .modules = modules, .accessors = mf_accessors_create(modules) };
	return walker->accessors ? NULL : mf_error_no_memory();
}

void mf_walker_deinit(struct mf_walker *walker)
{
	mf_map_free(&walker->rules, free);
	mf_accessors_destroy(walker->accessors);
}

void mf_walker_forget_rules(struct mf_walker *walker)
{
	mf_map_clear(&walker->rules, free);
}

// Code outside the modules gets no entry, as a module may come to be loaded there.
static const struct mf_rule *learn_rule(struct mf_walker *walker, uint64_t address)
{
	static const struct mf_rule no_info = { .kind = MF_RULE_NO_INFO };
	if (!mf_modules_find(walker->modules, address))
		return &no_info;
	struct mf_rule *rule = malloc(sizeof *rule);
	if (!rule || !mf_map_put(&walker->rules, address, rule)) {
		free(rule);
		return NULL;
	}
	mf_rule_learn(walker->accessors, address, rule);
	return rule;
}

// In a function that realigns its stack, GCC goes on describing the saved registers by rbp after the
// epilogue has restored them all. That rbp is the caller's, and so points outside this frame.
static void keep_restored_registers(const struct mf_registers *callee, struct mf_step *step)
{
	uint64_t rbp = callee->value[MF_RBP];
	uint64_t sp = callee->value[MF_RSP];
	uint64_t cfa = step->caller.value[MF_RSP];
	if (step->signal || !mf_register_known(callee, MF_RBP) || cfa < sp || (rbp >= sp && rbp < cfa))
		return;
	for (size_t i = 0; i < MF_CALLEE_SAVED_COUNT; i++) {
		bool by_rbp = rbp - step->slots[i] <= (MF_CALLEE_SAVED_COUNT + 1) * MF_WORD;
		if (by_rbp && (step->slots[i] < sp || step->slots[i] >= cfa) &&
		    mf_register_known(callee, mf_callee_saved[i]))
			mf_register_set(&step->caller, mf_callee_saved[i], callee->value[mf_callee_saved[i]]);
	}
}

static enum mf_unwind_status step_directly(struct walk *walk, uint64_t address, struct mf_native_frame *frame)
{
	struct mf_step step;
	enum mf_unwind_status status =
		mf_accessors_step(walk->walker->accessors, address, &walk->registers, walk->stack, &step);
	if (status == MF_UNWIND_OK) {
		if (frame->interrupted)
			keep_restored_registers(&walk->registers, &step);
		walk->registers = step.caller;
		frame->signal = step.signal;
	}
	return status;
}

static enum mf_unwind_status step_by_rule(struct walk *walk, const struct mf_rule *rule, uint64_t address,
					  struct mf_native_frame *frame)
{
	switch (rule->kind) {
	case MF_RULE_PLAIN:
		return mf_rule_apply(rule, walk->snapshot, &walk->registers);
	case MF_RULE_ROOT:
		return MF_UNWIND_ROOT;
	case MF_RULE_SIGNAL:
		frame->signal = true;
		return mf_step_signal_frame(walk->stack, &walk->registers);
	case MF_RULE_COMPLEX:
		return step_directly(walk, address, frame);
	default:
		return MF_UNWIND_NO_INFO;
	}
}

// Turns the walk's registers into those of the caller of `frame`.
static enum mf_unwind_status step(struct walk *walk, const struct mf_rule *rule, uint64_t address,
				  struct mf_native_frame *frame)
{
	enum mf_unwind_status status =
		rule ? step_by_rule(walk, rule, address, frame) : step_directly(walk, address, frame);
	if (status == MF_UNWIND_NO_INFO && !(walk->flags & MF_WALK_KNOWN_RULES))
		return mf_step_stub(walk->walker->modules, walk->stack, frame, &walk->registers);
	return status;
}

static bool guess_frame_pointer(struct walk *walk, uint64_t address)
{
	struct mf_rule rule;
	mf_rule_learn(walk->walker->accessors, address, &rule);
	return mf_guess_frame_pointer(walk->walker->modules, address, &rule, walk->snapshot, walk->refuted_cfa,
				      &walk->registers);
}

static bool made_progress(struct walk *walk, const struct mf_native_frame *frame)
{
	uint64_t cfa = walk->registers.value[MF_RSP];
	// vfork takes its return address off the stack, and so has no frame at all.
	if (cfa > frame->sp || (cfa == frame->sp && frame->interrupted && !frame->signal))
		return true;
	return cfa != frame->sp && ++walk->stack_changes <= MAX_STACK_CHANGES;
}

static bool is_code(const struct walk *walk, uint64_t address)
{
	const struct mf_mapping *mapping = mf_mappings_find(&walk->walker->modules->target->mappings, address);
	return mapping && mapping->executable;
}

// Gives no rule on the direct path.
static enum mf_unwind_status find_rule(struct walk *walk, uint64_t address, const struct mf_rule **ret)
{
	bool direct = walk->flags & MF_WALK_DIRECT;
	*ret = direct ? NULL : mf_map_get(&walk->walker->rules, address);
	if (*ret)
		return MF_UNWIND_OK;
	if (!is_code(walk, address))
		return MF_UNWIND_NOT_CODE;
	if (direct)
		return MF_UNWIND_OK;
	if (walk->flags & MF_WALK_KNOWN_RULES)
		return MF_UNWIND_NOT_LEARNED;
	*ret = learn_rule(walk->walker, address);
	return *ret ? MF_UNWIND_OK : MF_UNWIND_NO_MEMORY;
}

static struct mf_native_frame *add_frame(struct mf_native_stack *stack, const struct mf_registers *registers)
{
	if (!mf_vec_reserve(&stack->frames, stack->frames.count + 1))
		return NULL;
	struct mf_native_frame *frame = &stack->frames.items[stack->frames.count++];
	*frame = (struct mf_native_frame){ .pc = registers->value[MF_RIP], .sp = registers->value[MF_RSP] };
	for (size_t i = 0; i < MF_CALLEE_SAVED_COUNT; i++)
		if (mf_register_known(registers, mf_callee_saved[i]))
			frame->saved[i] = registers->value[mf_callee_saved[i]];
	return frame;
}

static enum mf_unwind_status walk_frames(struct walk *walk, struct mf_native_stack *stack)
{
	bool interrupted = true;
	bool guessed = false;
	stack->frames.count = 0;
	while (stack->frames.count < MF_MAX_DEPTH) {
		uint64_t address = mf_code_address(walk->registers.value[MF_RIP], interrupted);
		const struct mf_rule *rule;
		enum mf_unwind_status status = find_rule(walk, address, &rule);
		// A pc from the kernel is a fact, but a return address that leads nowhere is no frame.
		if (status == MF_UNWIND_NOT_CODE && !interrupted)
			return status;
		struct mf_native_frame *frame = add_frame(stack, &walk->registers);
		if (!frame)
			return MF_UNWIND_NO_MEMORY;
		frame->interrupted = interrupted;
		frame->guessed = guessed;
		if (status == MF_UNWIND_OK)
			status = step(walk, rule, address, frame);
		guessed = status == MF_UNWIND_NEEDS_REGISTER && walk->flags & MF_WALK_GUESS &&
			  guess_frame_pointer(walk, address);
		if (guessed)
			status = step(walk, rule, address, frame);
		if (status != MF_UNWIND_OK)
			return status;
		if (!made_progress(walk, frame))
			return MF_UNWIND_NO_PROGRESS;
		frame->cfa = walk->registers.value[MF_RSP];
		interrupted = frame->signal;
	}
	return MF_UNWIND_TOO_DEEP;
}

static bool read_snapshot(void *arg, uint64_t address, uint64_t *ret)
{
	return mf_snapshot_stack_word(arg, address, ret);
}

// Only a walk that goes on to the root bears a guess out. Gives the CFA that was guessed, or 0.
static uint64_t withdraw_guess(struct mf_native_stack *stack)
{
	for (size_t i = 1; i < stack->frames.count; i++) {
		if (stack->frames.items[i].guessed) {
			stack->frames.count = i;
			stack->frames.items[i - 1].cfa = 0;
			stack->end = MF_UNWIND_NEEDS_REGISTER;
			return stack->frames.items[i].sp;
		}
	}
	return 0;
}

void mf_walk(struct mf_walker *walker, const struct mf_registers *registers, struct mf_snapshot *stack, unsigned flags,
	     struct mf_native_stack *ret)
{
	uint64_t refuted_cfa = 0;
	int guesses = 0;
	do {
		struct walk walk = {
			.walker = walker,
			.flags = flags,
			.snapshot = stack,
			.stack = { read_snapshot, stack },
			.registers = *registers,
			.refuted_cfa = refuted_cfa,
		};
		ret->end = walk_frames(&walk, ret);
		refuted_cfa = flags & MF_WALK_GUESS && ret->end != MF_UNWIND_ROOT ? withdraw_guess(ret) : 0;
	} while (refuted_cfa && ++guesses < MAX_GUESSES);
}

void mf_walk_stopped_thread(struct mf_walker *walker, pid_t tid, struct mf_native_stack *ret)
{
	struct walk walk = { .walker = walker, .flags = MF_WALK_DIRECT };
	struct mf_ptrace_view view;
	ret->frames.count = 0;
	ret->end = MF_UNWIND_NO_MEMORY;
	if (!mf_ptrace_view_open(&view, walker->accessors, tid, &walk.registers, &walk.stack))
		return;
	ret->end = walk.registers.known == MF_ALL_REGISTERS ? walk_frames(&walk, ret) : MF_UNWIND_NEEDS_REGISTER;
	mf_ptrace_view_close(&view);
}

const char *mf_unwind_status_text(enum mf_unwind_status status)
{
	switch (status) {
	case MF_UNWIND_NOT_CODE:
		return "the stack leads to an address that holds no code";
	case MF_UNWIND_NEEDS_REGISTER:
		return "a register is needed that cannot be read without disturbing the thread";
	case MF_UNWIND_UNREADABLE:
		return "the stack cannot be read";
	case MF_UNWIND_NO_PROGRESS:
		return "the stack leads in a circle";
	case MF_UNWIND_TOO_DEEP:
		return "the stack is deeper than a million frames";
	case MF_UNWIND_NO_MEMORY:
		return "out of memory";
	default:
		return "no unwind information";
	}
}
