#include "control/stepper.h"

static const struct mf_halt going_on = { .kind = MF_STOP_NONE };
static const struct mf_halt in_native_code = { .kind = MF_STOP_NATIVE };
static const struct mf_halt no_python_left = { MF_STOP_OTHER,
					       .reason = "This thread or greenlet has left its last Python frame" };

static enum mf_effect effect_at(const struct mf_stepper *step, uint32_t at)
{
	return at < step->flow.list.count ? step->flow.list.items[at].effect : MF_GOES_ON;
}

// Some versions record the position after a yield before they suspend the frame.
static bool is_at_yield(const struct mf_stepper *step)
{
	return effect_at(step, step->at) == MF_YIELDS || (step->at && effect_at(step, step->at - 1) == MF_YIELDS);
}

static bool is_generator(const struct mf_stepper *step)
{
	return step->frame.life_field.start;
}

static bool may_be_ending(const struct mf_stepper *step)
{
	return step->is_unwinding || mf_flow_may_leave(&step->flow, step->at);
}

// Gives NULL, or why the frame cannot be followed.
static const char *follow(struct mf_stepper *step, const struct mf_scene *scene, uint64_t address)
{
	struct mf_live_frame frame = { 0 };
	struct mf_live_frame caller = { 0 };
	const char *trouble = NULL;
	if (address && !scene->ops->read_frame(scene->runtime, address, &frame))
		trouble = "its frame cannot be read";
	else if (address)
		trouble = scene->ops->read_flow(scene->runtime, frame.code, frame.bytecode, &step->flow);
	step->frame = trouble ? (struct mf_live_frame){ 0 } : frame;
	step->at = step->frame.address ? mf_flow_find(&step->flow, frame.unit) : MF_NOWHERE;
	step->line = step->at == MF_NOWHERE ? 0 : step->flow.list.items[step->at].line;
	step->is_unwinding = step->has_moved = false;
	step->exits.count = 0;
	step->thread =
		step->latest.top == address ? step->latest : (struct mf_live_thread){ .address = step->latest.address };
	if (step->may_compile && step->goal != MF_GOAL_ANY_LINE && frame.caller)
		scene->ops->read_frame(scene->runtime, frame.caller, &caller);
	step->callers_position = caller.position_field;
	return trouble;
}

const char *mf_stepper_begin(struct mf_stepper *step, const struct mf_scene *scene, enum mf_goal goal, uint64_t frame)
{
	step->goal = goal;
	step->thread_pointer = scene->position.thread_pointer;
	step->may_compile = scene->ops->may_compile(scene->runtime);
	scene->ops->read_thread(scene->runtime, step->thread_pointer, &step->latest);
	const char *trouble = follow(step, scene, goal == MF_GOAL_ANY_LINE ? step->latest.top : frame);
	step->is_unwinding = step->latest.has_exception && step->latest.top == step->frame.address;
	return trouble;
}

void mf_stepper_end(struct mf_stepper *step)
{
	mf_vec_free(&step->flow.list);
	mf_vec_free(&step->native_entries);
	*step = (struct mf_stepper){ 0 };
}

// Beside those for the frame itself.
static unsigned count_lasting_registers(const struct mf_stepper *step)
{
	return step->goal == MF_GOAL_ANY_LINE ? 1U + !!step->latest.level_field.start : step->may_compile;
}

unsigned mf_stepper_count_registers(const struct mf_stepper *step)
{
	return count_lasting_registers(step) + (step->goal == MF_GOAL_ANY_LINE ? 1 : 2);
}

// The field that is written when the frame ends. Empty if that is not known yet.
static struct mf_span end_field(const struct mf_stepper *step)
{
	if (is_generator(step))
		return step->frame.life_field;
	return step->frame.ends_level ? step->thread.level_field : step->thread.current_field;
}

static void watch_frame(const struct mf_stepper *step, struct mf_traps *traps)
{
	bool follows_calls = step->goal == MF_GOAL_ANY_LINE;
	bool waits = step->goal == MF_GOAL_END || (step->frame.life == MF_FRAME_IS_SUSPENDED && !follows_calls);
	bool returns = effect_at(step, step->at) == MF_RETURNS && end_field(step).start && !step->may_compile;
	if (!follows_calls && (waits || may_be_ending(step)))
		mf_traps_watch(traps, end_field(step), MF_TRAP_WRITE);
	for (size_t i = 0; i < step->exits.count; i++)
		mf_traps_watch(traps, mf_instruction_field(&step->flow, step->frame.bytecode, step->exits.items[i]),
			       MF_TRAP_ACCESS);
	if (!step->exits.count && (follows_calls ? !step->flow.is_plumbing : !waits && !returns))
		mf_traps_watch(traps, step->frame.position_field, MF_TRAP_ACCESS);
	mf_traps_watch(traps, step->callers_position, MF_TRAP_WRITE);
}

void mf_stepper_set_traps(const struct mf_stepper *step, const struct mf_hooks *hooks, struct mf_traps *traps)
{
	if (step->goal == MF_GOAL_ANY_LINE) {
		mf_traps_watch(traps, step->latest.current_field, MF_TRAP_WRITE);
		mf_traps_watch(traps, step->latest.level_field, MF_TRAP_WRITE);
	}
	if (step->frame.address)
		watch_frame(step, traps);
	mf_traps_break(traps, step->exits.count ? hooks->passes_exception : 0);
	mf_traps_break(traps, step->native_caller.pc);
	MF_EACH(entry, &step->native_entries)
		mf_traps_break(traps, *entry);
}

void mf_stepper_set_spare_traps(const struct mf_stepper *step, const struct mf_hooks *hooks, struct mf_traps *traps)
{
	if (!step->frame.address || step->goal == MF_GOAL_ANY_LINE)
		return;
	// A suspended generator can be closed without running.
	if (is_at_yield(step))
		mf_traps_watch(traps, step->frame.life_field, MF_TRAP_WRITE);
	// The frame may have been unwinding before we followed it.
	if (!step->has_moved && !mf_traps_watch(traps, step->frame.state_field, MF_TRAP_WRITE))
		mf_traps_break(traps, hooks->passes_exception);
}

bool mf_stepper_hides_code(const struct mf_stepper *step, size_t threads)
{
	if (step->goal == MF_GOAL_ANY_LINE)
		return threads > 1;
	return step->goal && (step->may_compile || (may_be_ending(step) && step->latest.top != step->frame.address));
}

// A loop within one line would meet a trap at each instruction.
static void skip_loop(struct mf_stepper *step, unsigned registers)
{
	struct mf_marked exits = mf_flow_exits(&step->flow, step->at);
	if (!step->may_compile && exits.count <= MF_MAX_MARKED &&
	    exits.count + count_lasting_registers(step) <= registers)
		step->exits = exits;
}

static bool is_goal(const struct mf_stepper *step, uint32_t from, uint32_t to)
{
	const struct mf_flow_instruction *next = &step->flow.list.items[to];
	if (step->flow.is_plumbing)
		return false;
	if (step->goal == MF_GOAL_GOING_ON)
		return next->line && !next->is_quiet;
	return next->line != step->line && mf_flow_arrives(&step->flow, from, to);
}

// `now` is the frame that we follow, which is its thread's innermost.
static struct mf_halt observe_position(struct mf_stepper *step, const struct mf_scene *scene,
				       const struct mf_live_frame *now, unsigned registers)
{
	bool has_moved = now->unit != step->frame.unit;
	step->frame = *now;
	step->has_moved |= has_moved;
	step->is_unwinding &= !has_moved;
	if (!has_moved || !mf_flow_executes_at(&step->flow, step->at, now->unit))
		return going_on;
	uint32_t from = step->at;
	uint32_t to = step->at = mf_flow_find(&step->flow, now->unit);
	if (step->goal != MF_GOAL_GOING_ON && mf_flow_ran_between(&step->flow, from, to) &&
	    is_goal(step, from, from + 1))
		return mf_halt_on_line(now, &step->flow, from + 1, to);
	if (is_goal(step, from, to))
		return mf_halt_on_line(now, &step->flow, to, to);
	enum mf_effect effect = effect_at(step, to);
	if (from != MF_NOWHERE && to < from && step->flow.list.items[to].line == step->line && effect != MF_DELEGATES)
		skip_loop(step, registers);
	bool has_come_to_yield = effect == MF_YIELDS || effect == MF_DELEGATES || (is_at_yield(step) && to == from + 2);
	if (has_come_to_yield && !now->is_coroutine && step->goal == MF_GOAL_NEXT_LINE)
		mf_notice(scene->notices, "the generator yields, so the program runs until it is resumed or closed");
	return going_on;
}

static struct mf_halt halt_for(const struct mf_scene *scene, const char *trouble)
{
	if (!trouble)
		return going_on;
	mf_notice(scene->notices, "the next Python frame cannot be stepped: %s", trouble);
	return (struct mf_halt){ MF_STOP_OTHER, .reason = "The step ends here" };
}

// For a step that follows the innermost frame. `now` is that frame, or has an address of 0.
static struct mf_halt observe_call_or_return(struct mf_stepper *step, const struct mf_scene *scene,
					     const struct mf_live_frame *now)
{
	// A new call of the evaluator shows what was left on the stack, until it has stored its frame.
	bool may_be_garbage = step->latest.level < step->thread.level;
	if (!now->address) {
		bool has_left = !may_be_garbage && step->frame.address && !step->frame.caller && may_be_ending(step);
		return has_left && !step->native_caller.pc ? no_python_left : going_on;
	}
	const char *trouble = follow(step, scene, now->address);
	return halt_for(scene, may_be_garbage && now->unit >= 0 ? NULL : trouble);
}

// For any other step. `now` is what has become of the frame that it follows.
static bool has_ended(const struct mf_stepper *step, const struct mf_live_frame *now)
{
	const struct mf_live_thread *thread = &step->latest;
	if (is_generator(step))
		return now->life == MF_FRAME_HAS_ENDED || now->code != step->frame.code;
	if (thread->address != step->thread.address || thread->level < step->thread.level)
		return false;
	return thread->current == step->frame.previous || (thread->top && thread->top == step->frame.caller) ||
	       now->code != step->frame.code;
}

static struct mf_halt go_to_caller(struct mf_stepper *step, const struct mf_scene *scene)
{
	uint64_t caller = step->latest.top == step->frame.address ? step->frame.caller : step->latest.top;
	if (is_generator(step) && step->goal == MF_GOAL_NEXT_LINE && !may_be_ending(step)) {
		mf_notice(scene->notices, "the generator was closed while it was suspended");
		step->goal = MF_GOAL_GOING_ON;
	}
	if (step->goal == MF_GOAL_END)
		step->goal = MF_GOAL_GOING_ON;
	step->thread_pointer = scene->position.thread_pointer;
	step->native_caller = scene->find_native_caller(scene->arg, caller);
	return caller || step->native_caller.pc ? halt_for(scene, follow(step, scene, caller)) : no_python_left;
}

static struct mf_halt observe_native_code(const struct mf_stepper *step, const struct mf_scene *scene,
					  const struct mf_trap *trap)
{
	if (scene->position.thread_pointer != step->thread_pointer)
		return going_on;
	if (mf_trap_is_at(trap, step->native_caller.pc) &&
	    scene->position.registers.value[MF_SP] >= step->native_caller.sp)
		return in_native_code;
	MF_EACH(entry, &step->native_entries)
		if (mf_trap_is_at(trap, *entry))
			return in_native_code;
	return going_on;
}

static bool is_at_exit(const struct mf_stepper *step, const struct mf_scene *scene, const struct mf_trap *trap)
{
	for (size_t i = 0; i < step->exits.count; i++)
		if (mf_trap_is_at(trap,
				  mf_instruction_field(&step->flow, step->frame.bytecode, step->exits.items[i]).start))
			return true;
	return mf_trap_is_at(trap, scene->hooks.passes_exception);
}

// The loop may be about to end. Where it was when we stopped watching its position says nothing of its next move.
static void stop_skipping(struct mf_stepper *step)
{
	step->exits.count = 0;
	step->at = MF_NOWHERE;
	step->frame.unit = -1;
}

static bool tells_of_unwinding(const struct mf_stepper *step, const struct mf_trap *trap)
{
	// Frames that have a state field get their traceback while the exception is set aside, so any read must count.
	if (mf_trap_is_at(trap, step->frame.position_field.start))
		return step->latest.has_exception || step->frame.state_field.start;
	return mf_trap_is_at(trap, step->frame.state_field.start);
}

struct mf_halt mf_stepper_observe(struct mf_stepper *step, const struct mf_scene *scene, const struct mf_trap *trap,
				  unsigned registers)
{
	if (trap->kind == MF_TRAP_CODE && !mf_trap_is_at(trap, scene->hooks.passes_exception))
		return observe_native_code(step, scene, trap);
	bool follows_calls = step->goal == MF_GOAL_ANY_LINE;
	// A generator can be resumed in any thread.
	if ((!follows_calls && !step->frame.address) ||
	    (scene->position.thread_pointer != step->thread_pointer && (follows_calls || !is_generator(step))) ||
	    !scene->ops->read_thread(scene->runtime, scene->position.thread_pointer, &step->latest))
		return going_on;
	struct mf_live_frame now;
	scene->ops->read_frame(scene->runtime, follows_calls ? step->latest.top : step->frame.address, &now);
	if (follows_calls && (now.address != step->frame.address || now.code != step->frame.code || !now.address))
		return observe_call_or_return(step, scene, &now);
	if (!follows_calls && has_ended(step, &now))
		return go_to_caller(step, scene);
	step->frame.life = now.life;
	if (step->latest.top != now.address || step->goal == MF_GOAL_END)
		return going_on;
	step->thread = step->latest;
	step->is_unwinding |= tells_of_unwinding(step, trap);
	if (step->exits.count && !is_at_exit(step, scene, trap))
		return going_on;
	if (step->exits.count)
		stop_skipping(step);
	return observe_position(step, scene, &now, registers);
}
