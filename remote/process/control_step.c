// control_step.c: from a user's command and selected frame to a step's goal.
#include "process/control.h"

#include "control/authorship.h"

// GDB takes about 0.2 s to set so many breakpoints, and ten times as long for three times as many.
#define MAX_NATIVE_ENTRIES 1000

struct start {
	struct mf_control *control;
	struct mf_process *process;
	const struct mf_scene *scene;
	const struct mf_host_stack *stack;
	size_t selected;
	enum mf_resumption resumption;
};

// NULL for a frame that is not Python's.
static const struct mf_runtime *python_of(const struct start *start, size_t index)
{
	// The host's stack has a frame for each merged frame of the last instant.
	const struct mf_python_frame *frame = start->process->capture.attempt.instant.merged.frames.items[index].python;
	return frame && !frame->gap ? start->process->program.runtimes.items[frame->python_index] : NULL;
}

// The next frame of the Python that we stop in, from `index` on; the stack's depth if there is none.
static size_t find_python(const struct start *start, size_t index)
{
	while (index < start->stack->depth &&
	       (!start->stack->frames[index]->python_frame || python_of(start, index) != start->scene->runtime))
		index++;
	return index;
}

static uint64_t python_frame_at(const struct mf_host_stack *stack, size_t index)
{
	return index < stack->depth ? stack->frames[index]->python_frame : 0;
}

// An address in the instruction that a native frame is executing; 0 for any other frame.
static uint64_t code_at(const struct mf_host_stack *stack, size_t index)
{
	const struct mf_host_frame *frame = index < stack->depth ? stack->frames[index] : NULL;
	return frame && frame->kind == MF_FRAME_NATIVE && frame->pc ? frame->pc - (index > 0) : 0;
}

static bool has_lines(const struct start *start, size_t index)
{
	return mf_author_at(&start->process->program, code_at(start->stack, index)) == MF_BY_USER;
}

// The first frame after `index` and before `end` that has the user's lines.
static struct mf_return_site find_caller_with_lines(const struct start *start, size_t index, size_t end)
{
	while (++index < end)
		if (has_lines(start, index))
			return (struct mf_return_site){ start->stack->frames[index]->pc,
							start->stack->frames[index]->sp };
	return (struct mf_return_site){ 0 };
}

static struct mf_error *begin(struct start *start, enum mf_goal goal, uint64_t frame)
{
	struct mf_control *control = start->control;
	const char *trouble = mf_stepper_begin(&control->step, start->scene, goal, frame);
	if (trouble)
		return mf_error_new(MF_UNSUPPORTED, "this Python frame cannot be stepped: %s", trouble);
	unsigned wanted = mf_stepper_count_registers(&control->step);
	if (wanted > control->breakpoints.registers)
		return mf_error_new(
			MF_UNSUPPORTED,
			"this step needs %u of the CPU's debug registers, and the debugger's own watchpoints leave %u",
			wanted, control->breakpoints.registers);
	if (control->step.may_compile)
		mf_notice(&control->notices, "this step may pass over lines, or run on: %s",
			  start->scene->ops->risk(start->scene->runtime));
	return NULL;
}

static struct mf_error *no_python(void)
{
	return mf_error_new(MF_UNSUPPORTED, "no Python frame is selected, or older than the selected frame");
}

static struct mf_error *step_into(struct start *start)
{
	struct mf_stepper *step = &start->control->step;
	const struct mf_host_stack *stack = start->stack;
	if (has_lines(start, 0)) {
		start->resumption = MF_RESUME_STEP;
		return begin(start, MF_GOAL_ANY_LINE, 0);
	}
	step->native_caller = find_caller_with_lines(start, 0, stack->depth);
	if (!step->native_caller.pc && find_python(start, 0) == stack->depth)
		return no_python();
	size_t left_out = mf_list_native_entries(&start->process->program, MAX_NATIVE_ENTRIES, &step->native_entries);
	if (left_out && !start->control->has_told_of_entries)
		mf_notice(
			&start->control->notices,
			"a step can enter %d native functions, and %zu more have source lines; set breakpoints of the debugger's own on those",
			MAX_NATIVE_ENTRIES, left_out);
	start->control->has_told_of_entries |= left_out > 0;
	return begin(start, MF_GOAL_ANY_LINE, 0);
}

static struct mf_error *step_over(struct start *start)
{
	if (!start->selected && has_lines(start, 0)) {
		start->resumption = MF_RESUME_NEXT;
		return NULL;
	}
	size_t python = find_python(start, start->selected);
	uint64_t frame = python_frame_at(start->stack, python);
	struct mf_return_site native_caller = find_caller_with_lines(start, start->selected, python);
	start->control->step.native_caller = native_caller;
	return frame || native_caller.pc ? begin(start, MF_GOAL_NEXT_LINE, frame) : no_python();
}

static struct mf_error *step_out(struct start *start)
{
	const struct mf_scene *scene = start->scene;
	const struct mf_host_stack *stack = start->stack;
	struct mf_program *program = &start->process->program;
	size_t leaving = start->selected;
	size_t python = find_python(start, leaving);
	// The interpreter's and the system's frames stand for the Python frame that has called them.
	if (!mf_is_users_code(program, code_at(stack, leaving)) && !find_caller_with_lines(start, leaving, python).pc) {
		leaving = python;
	} else if (mf_is_place_to_stop(program, code_at(stack, leaving + 1))) {
		start->resumption = MF_RESUME_FINISH;
		return NULL;
	}
	if (leaving == stack->depth)
		return no_python();
	struct mf_live_frame frame = { 0 };
	scene->ops->read_frame(scene->runtime, python_frame_at(stack, leaving), &frame);
	if (frame.is_coroutine && frame.life_field.start)
		return begin(start, MF_GOAL_END, frame.address);
	uint64_t caller = python_frame_at(stack, find_python(start, leaving + 1));
	struct mf_return_site native_caller = mf_find_users_frame(start->process, stack, leaving + 1, caller);
	if (!caller && !native_caller.pc)
		return mf_error_new(MF_UNSUPPORTED, "the outermost frame has no caller to return to");
	start->control->step.native_caller = native_caller;
	return begin(start, MF_GOAL_GOING_ON, caller);
}

// A step from another Python's frame would pass over all of that Python's lines.
static struct mf_error *check_selected_python(const struct start *start)
{
	const struct mf_runtime *ours = start->scene->runtime;
	const struct mf_runtime *python = NULL;
	for (size_t i = start->selected; i < start->stack->depth && !python; i++)
		python = has_lines(start, i) ? ours : python_of(start, i);
	if (!python || python == ours)
		return NULL;
	return mf_error_new(MF_UNSUPPORTED, "this frame is run by %s %s (%s), and steps stop only in %s %s (%s)",
			    python->info.title, python->info.version, python->module->file->path, ours->info.title,
			    ours->info.version, ours->module->file->path);
}

// The last stop may have been on a line that the frame has not recorded. It may even be at the next line already.
static struct mf_halt go_on_from_last_stop(struct mf_control *control)
{
	const struct mf_halt *last = &control->last_halt;
	struct mf_stepper *step = &control->step;
	if (!last->kind || !last->unrecorded_line || last->frame.address != step->frame.address ||
	    last->frame.unit != step->frame.unit || step->goal == MF_GOAL_GOING_ON)
		return (struct mf_halt){ 0 };
	step->line = last->unrecorded_line;
	bool has_arrived =
		step->at == last->instruction + 1 && mf_flow_arrives(&step->flow, last->instruction, step->at);
	return has_arrived ? mf_halt_on_line(&step->frame, &step->flow, step->at, step->at) : (struct mf_halt){ 0 };
}

struct mf_error *mf_control_begin_step(struct mf_control *control, struct mf_process *process,
				       const struct mf_host_thread *thread, enum mf_step_kind kind, size_t selected,
				       const struct mf_control_stop **ret)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_control_call call;
	mf_control_start_call(control, process, thread, &call);
	mf_stepper_end(&control->step);
	struct start start = { control, process, .scene = &call.scene };
	if (!call.scene.runtime) {
		mf_control_end_step(control);
		return mf_error_new(MF_UNSUPPORTED, "no Python is running yet");
	}
	struct mf_error *error = mf_host_walk(process, thread->tid, &thread->registers, &start.stack);
	if (!error) {
		start.selected = selected < start.stack->depth ? selected : 0;
		error = process->program.runtimes.python_count > 1 ? check_selected_python(&start) : NULL;
		if (!error)
			error = (kind == MF_STEP_INTO ? step_into :
				 kind == MF_STEP_OVER ? step_over :
							step_out)(&start);
		error = mf_process_end_call(process, failures, error);
	}
	if (error) {
		mf_control_end_step(control);
		return error;
	}
	*ret = mf_control_conclude(control, go_on_from_last_stop(control));
	control->stop.resumption = start.resumption;
	return NULL;
}

bool mf_host_is_users_code(struct mf_process *process, uint64_t pc, const char *function, const char *file)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_program *program = &process->program;
	bool is_users = file ? mf_is_users_code(program, pc) &&
					mf_is_users_place(&(struct mf_source_place){ function, .file = file }) :
			       mf_is_place_to_stop(program, pc);
	mf_process_end_query(process, failures);
	return is_users;
}
