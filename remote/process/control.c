// control.c: Python breakpoints for a debugger, and what becomes of each trap. control_step.c begins a step.
#include "process/control.h"

#include "arch/watchpoints.h"
#include "control/catching.h"
#include "control/hits.h"
#include "target/code.h"

struct mf_control *mf_control_create(void)
{
	return mf_calloc(1, sizeof(struct mf_control));
}

void mf_control_free(struct mf_control *control)
{
	if (!control)
		return;
	mf_breakpoints_free(&control->breakpoints);
	mf_stepper_end(&control->step);
	mf_vec_free(&control->traps.list);
	mf_notices_free(&control->notices);
	free(control->stop_text);
	free(control);
}

void mf_control_plan(struct mf_control *control)
{
	struct mf_traps *traps = &control->traps;
	mf_traps_clear(traps);
	traps->registers = control->breakpoints.registers;
	if (!control->is_attached) {
		const char *symbol;
		for (size_t i = 0;
		     control->breakpoints.list.count && !control->is_refused && (symbol = mf_runtime_start_symbol(i));
		     i++)
			(void)mf_vec_push(&traps->list, ((struct mf_trap){ MF_TRAP_SYMBOL, .symbol = symbol }));
		return;
	}
	if (control->exec_return) {
		mf_traps_break(traps, control->exec_return);
		return;
	}
	mf_stepper_set_traps(&control->step, &control->hooks, traps);
	int displaced = mf_breakpoints_set_traps(&control->breakpoints, &control->hooks, traps);
	mf_stepper_set_spare_traps(&control->step, &control->hooks, traps);
	mf_traps_break(traps, control->step.goal || control->breakpoints.list.count ? control->exec : 0);
	mf_traps_break(traps, control->step.goal ? control->thread_exit : 0);
	if (displaced && mf_stepper_hides_code(&control->step, control->threads))
		mf_notice(&control->notices,
			  "this step has borrowed the debug register of breakpoint %d, which %s may pass unseen",
			  displaced, control->step.goal == MF_GOAL_ANY_LINE ? "other threads" : "the program");
}

const struct mf_trap *mf_control_trap(const struct mf_control *control, size_t index)
{
	return index < control->traps.list.count ? &control->traps.list.items[index] : NULL;
}

const struct mf_breakpoint *mf_control_breakpoint(const struct mf_control *control, size_t index)
{
	return index < control->breakpoints.list.count ? &control->breakpoints.list.items[index]->shown : NULL;
}

const char *mf_control_next_notice(struct mf_control *control)
{
	return mf_notices_next(&control->notices);
}

struct mf_return_site mf_find_users_frame(struct mf_process *process, const struct mf_host_stack *stack, size_t start,
					  uint64_t python_frame)
{
	for (size_t i = start; i < stack->depth; i++) {
		const struct mf_host_frame *frame = stack->frames[i];
		if (python_frame && frame->python_frame == python_frame)
			break;
		// A return address may already belong to the next function.
		if (i && frame->kind == MF_FRAME_NATIVE && frame->pc &&
		    mf_is_place_to_stop(&process->program, frame->pc - 1))
			return (struct mf_return_site){ frame->pc, frame->sp };
	}
	return (struct mf_return_site){ 0 };
}

static struct mf_return_site find_native_caller(void *arg, uint64_t python_frame)
{
	const struct mf_control_call *call = arg;
	const struct mf_host_stack *stack = NULL;
	mf_error_free(mf_host_refresh(call->process));
	mf_error_free(mf_host_walk(call->process, call->thread->tid, &call->thread->registers, &stack));
	return stack ? mf_find_users_frame(call->process, stack, 0, python_frame) : (struct mf_return_site){ 0 };
}

static struct mf_runtime *attached_python(const struct mf_control *control, const struct mf_process *process)
{
	if (!control->is_attached || !process || process->kind != MF_TARGET_HOST)
		return NULL;
	MF_EACH_PYTHON(python, &process->program.runtimes)
		if ((*python)->module->bias == control->python_bias)
			return *python;
	return NULL;
}

void mf_control_start_call(struct mf_control *control, struct mf_process *process, const struct mf_host_thread *thread,
			   struct mf_control_call *ret)
{
	struct mf_runtime *runtime = attached_python(control, process);
	const struct mf_control_ops *ops = runtime ? runtime->ops->control : NULL;
	*ret = (struct mf_control_call){
		{ ops ? runtime : NULL, ops, process ? process->target : NULL, control->hooks, &control->notices,
		  .find_native_caller = find_native_caller, .arg = ret },
		process,
		thread,
	};
	if (thread)
		ret->scene.position = mf_host_position(&thread->registers, thread->syscall);
}

// What an earlier command was told may be news again.
static void forget_notices(struct mf_control *control)
{
	if (control->notices.delivered == control->notices.all.count) {
		mf_notices_free(&control->notices);
		control->notices = (struct mf_notices){ 0 };
	}
}

static struct mf_error *check_python(struct mf_runtime *python)
{
	if (python->ops->control)
		return python->ops->control->check(python);
	return mf_error_new(MF_UNSUPPORTED, "Python breakpoints and steps need CPython, and this is %s",
			    python->info.title);
}

// The first Python that can be stopped on its lines. If none can, the error is about the first Python.
static struct mf_error *choose_python(const struct mf_runtimes *runtimes, struct mf_runtime **ret)
{
	MF_EACH_PYTHON(python, runtimes) {
		struct mf_error *error = check_python(*python);
		if (!error) {
			*ret = *python;
			return NULL;
		}
		mf_error_free(error);
	}
	if (runtimes->python_count)
		return check_python(runtimes->items[0]);
	return runtimes->has_excuse ?
		       mf_error_new(MF_UNSUPPORTED,
				    "this process's Python cannot be read, and so not stopped on its lines") :
		       NULL;
}

static void tell_of_other_pythons(struct mf_control *control, const struct mf_process *process)
{
	const struct mf_runtime *ours = attached_python(control, process);
	if (!ours)
		return;
	MF_EACH_PYTHON(other, &process->program.runtimes) {
		if (*other == ours)
			continue;
		control->has_told_of_others = true;
		mf_notice(&control->notices,
			  "Python breakpoints and steps stop only in %s %s (%s), and not in %s %s (%s)",
			  ours->info.title, ours->info.version, ours->module->file->path, (*other)->info.title,
			  (*other)->info.version, (*other)->module->file->path);
	}
}

static struct mf_error *attach(struct mf_control *control, struct mf_process *process)
{
	if (control->is_attached || !process || process->kind != MF_TARGET_HOST)
		return NULL;
	struct mf_runtime *runtime = NULL;
	struct mf_error *error = choose_python(&process->program.runtimes, &runtime);
	control->is_refused = error;
	if (!runtime)
		return error;
	control->is_attached = true;
	control->python_bias = runtime->module->bias;
	control->hooks = runtime->ops->control->find_hooks(runtime);
	control->exec = mf_modules_c_symbol(&process->program.modules, "execve");
	control->exec_return = 0;
	control->thread_exit = mf_modules_c_symbol(&process->program.modules, "pthread_exit");
	struct mf_control_call call;
	mf_control_start_call(control, process, NULL, &call);
	mf_breakpoints_resolve(&control->breakpoints, &call.scene, 0);
	return NULL;
}

bool mf_host_may_watch(const struct mf_process *process, pid_t tid)
{
	return process->target->thread_directory < 0 || mf_keeps_debug_registers(tid);
}

static void tell_of_unwatched(struct mf_control *control)
{
	const struct mf_breakpoint *each;
	for (size_t i = 0; (each = mf_control_breakpoint(control, i)); i++)
		for (size_t j = 0; j < each->place_count; j++)
			if (!each->places[j]->is_watched)
				mf_notice(
					&control->notices,
					"Python breakpoint %d is not watched, since only %u of the CPU's debug registers can be had",
					each->number, control->breakpoints.registers);
}

struct mf_error *mf_control_update(struct mf_control *control, struct mf_process *process, unsigned registers,
				   size_t threads)
{
	uint64_t failures = mf_allocation_failures();
	forget_notices(control);
	bool has_fewer = control->is_attached && registers < control->breakpoints.registers;
	control->breakpoints.registers = registers;
	control->threads = threads;
	struct mf_error *error = attach(control, process);
	struct mf_control_call call;
	mf_control_start_call(control, process, NULL, &call);
	mf_breakpoints_share_registers(&control->breakpoints, &call.scene);
	if (has_fewer)
		tell_of_unwatched(control);
	if (!control->has_told_of_others)
		tell_of_other_pythons(control, process);
	mf_control_plan(control);
	return process ? mf_process_end_call(process, failures, error) : error;
}

void mf_control_forget_process(struct mf_control *control)
{
	mf_stepper_end(&control->step);
	mf_breakpoints_forget_process(&control->breakpoints);
	control->is_attached = control->is_refused = control->has_told_of_entries = control->has_told_of_others = false;
	control->last_halt.kind = MF_STOP_NONE;
	mf_control_plan(control);
}

struct mf_error *mf_control_add(struct mf_control *control, struct mf_process *process, const char *request,
				bool is_catch, const struct mf_breakpoint **ret)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_control_call call;
	mf_control_start_call(control, process, NULL, &call);
	struct mf_error *error = mf_breakpoints_add(&control->breakpoints, &call.scene, request, is_catch, ret);
	if (!error && mf_allocation_failures() != failures) {
		mf_breakpoints_delete(&control->breakpoints, (*ret)->number);
		error = mf_error_no_memory();
	}
	tell_of_other_pythons(control, process);
	mf_control_plan(control);
	return error;
}

bool mf_control_delete(struct mf_control *control, int number)
{
	bool was_there = mf_breakpoints_delete(&control->breakpoints, number);
	mf_breakpoints_share_registers(&control->breakpoints, &(struct mf_scene){ .notices = &control->notices });
	mf_control_plan(control);
	return was_there;
}

void mf_control_end_step(struct mf_control *control)
{
	mf_stepper_end(&control->step);
	mf_control_plan(control);
}

const struct mf_control_stop *mf_control_conclude(struct mf_control *control, struct mf_halt halt)
{
	control->last_halt = halt;
	control->stop = (struct mf_control_stop){ halt.kind, .python_frame = halt.frame.address,
						  .line = halt.unrecorded_line, .text = halt.reason };
	if (halt.kind == MF_STOP_PYTHON && halt.instruction != MF_NOWHERE)
		control->stop.breakpoint = mf_breakpoints_note_stop(&control->breakpoints, &halt);
	if (halt.kind)
		mf_stepper_end(&control->step);
	mf_control_plan(control);
	return &control->stop;
}

static const char *keep_text(struct mf_control *control, char *text)
{
	free(control->stop_text);
	return control->stop_text = text;
}

static struct mf_halt observe_start(struct mf_control *control, struct mf_process *process)
{
	struct mf_error *error = mf_host_refresh(process);
	if (!error)
		error = attach(control, process);
	struct mf_halt halt = { .kind = error ? MF_STOP_OTHER : MF_STOP_NONE };
	if (error)
		halt.reason = keep_text(control, mf_strdup(mf_error_message(error)));
	mf_error_free(error);
	return halt;
}

static char *describe_exception(struct mf_process *process, const struct mf_raised *raised)
{
	mf_error_free(mf_host_refresh(process));
	const char *value = raised->object ? mf_host_value(process, raised->object) : NULL;
	if (value && raised->is_instance)
		return mf_strdup(value);
	bool is_tuple = value && value[0] == '(';
	return mf_format(is_tuple ? "%s%s" : "%s(%s)", raised->class_name, value ? value : "");
}

static const struct mf_control_stop *observe(struct mf_control *control, struct mf_control_call *call,
					     const struct mf_trap *trap)
{
	const struct mf_scene *scene = &call->scene;
	if (!scene->runtime)
		return mf_control_conclude(control, observe_start(control, call->process));
	if (mf_trap_is_at(trap, control->exec) || mf_trap_is_at(trap, control->exec_return))
		control->exec_return = control->exec_return ?
					       0 :
					       mf_return_address_at_entry(scene->target, &scene->position.registers);
	struct mf_halt halt = mf_breakpoints_observe(&control->breakpoints, scene, trap);
	struct mf_raised raised;
	int catch = mf_trap_is_at(trap, control->hooks.passes_exception) ?
			    mf_breakpoints_catch(&control->breakpoints, scene, &halt, &raised) :
			    0;
	if (catch)
		halt.reason = keep_text(control, describe_exception(call->process, &raised));
	if (mf_trap_is_at(trap, control->thread_exit) && scene->position.thread_pointer == control->step.thread_pointer)
		halt = (struct mf_halt){ MF_STOP_OTHER, .reason = "This thread is about to exit" };
	if (!halt.kind && control->step.goal)
		halt = mf_stepper_observe(&control->step, scene, trap,
					  control->breakpoints.registers -
						  mf_breakpoints_count_registers(&control->breakpoints));
	mf_control_conclude(control, halt);
	if (catch)
		control->stop.breakpoint = catch;
	return &control->stop;
}

struct mf_error *mf_control_hit(struct mf_control *control, struct mf_process *process, const struct mf_trap *trap,
				const struct mf_host_thread *thread, const struct mf_control_stop **ret)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_error *error = mf_process_require(process, MF_TARGET_HOST);
	if (error)
		return error;
	struct mf_control_call call;
	mf_control_start_call(control, process, thread, &call);
	// A copy, since the trap may be one of our own list, which is about to change.
	struct mf_trap met = mf_traps_identify(&control->traps, trap, process->target, &call.scene.position.registers);
	*ret = observe(control, &call, &met);
	return mf_process_end_call(process, failures, NULL);
}
