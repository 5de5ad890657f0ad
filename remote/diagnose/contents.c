#include "diagnose/contents.h"

// After this long, values are left out rather than hold a running process any longer.
#define MAX_HOLD MF_SECOND

static const struct mf_variable no_variables;

static bool has_work(const struct mf_contents *contents)
{
	return contents->wants && mf_runtimes_can_be_inspected(&contents->program->runtimes);
}

static const struct mf_variable *read_locals(struct mf_contents *contents, const struct mf_python_frame *frame)
{
	if (contents->is_cut_short || !frame->address)
		return NULL;
	const struct mf_variable *locals = contents->python->ops->inspect->read_locals(
		contents->python, &contents->inspection, frame->address, false);
	contents->is_cut_short = mf_now() > contents->inspection.deadline;
	return locals;
}

static void add_task(struct mf_inspection *inspection, const struct mf_found_task *found)
{
	struct mf_contents *contents = (struct mf_contents *)inspection;
	struct mf_stored_task task = {
		.result = { .kind = found->kind,
			    .name = found->name ? mf_pool_string(&contents->texts, found->name) : NULL,
			    .depth = found->stack->frames.count,
			    .address = found->address,
			    .is_running = found->state == MF_TASK_RUNNING },
		.first = contents->task_sites.count,
	};
	mf_task_links_note(&contents->task_links, found);
	MF_EACH(frame, &found->stack->frames) {
		const struct mf_site_record *site = mf_sites_python(&contents->program->sites, frame);
		const struct mf_variable *locals =
			contents->wants & MF_WANT_TASK_LOCALS ? read_locals(contents, frame) : NULL;
		if (!site || !mf_vec_push(&contents->task_locals, locals) ||
		    !mf_vec_push(&contents->task_sites, site->id))
			return;
	}
	(void)mf_vec_push(&contents->tasks, task);
}

static void read_python(struct mf_contents *contents, struct mf_runtime *python)
{
	contents->python = python;
	if (contents->wants & MF_WANT_LOCALS) {
		python->ops->inspect->list_frames(python, &contents->inspection, &contents->running);
		MF_EACH(frame, &contents->running.frames) {
			const struct mf_variable *locals = read_locals(contents, frame);
			mf_map_put(&contents->locals_by_identity, frame->identity,
				   (void *)(locals ? locals : &no_variables));
		}
	}
	if (contents->wants & MF_WANT_TASKS)
		python->ops->inspect->list_tasks(python, &contents->inspection);
}

static void read_all(struct mf_contents *contents)
{
	contents->inspection.deadline = contents->program->target->is_running ? mf_now() + MAX_HOLD : UINT64_MAX;
	MF_EACH_PYTHON(python, &contents->program->runtimes)
		if ((*python)->ops->inspect)
			read_python(contents, *python);
}

static void forget(struct mf_contents *contents)
{
	mf_map_clear(&contents->inspection.types, free);
	mf_map_clear(&contents->inspection.spellings, NULL);
	mf_map_clear(&contents->locals_by_identity, NULL);
	contents->tasks.count = contents->task_sites.count = contents->task_locals.count = 0;
	mf_task_links_forget(&contents->task_links);
	contents->is_cut_short = false;
}

void mf_contents_rehearse(struct mf_contents *contents)
{
	struct mf_target *target = contents->program->target;
	contents->inspection = (struct mf_inspection){ &contents->memory,
						       &contents->texts,
						       contents->program->notices,
						       contents->inspection.types,
						       contents->inspection.spellings,
						       .add_task = add_task,
						       .choice = contents->inspection.choice };
	forget(contents);
	if (!has_work(contents))
		return;
	mf_snapshot_cache_present(&contents->memory, target);
	MF_EACH_PYTHON(python, &contents->program->runtimes)
		if (contents->wants & MF_WANT_TASKS && !contents->has_searched && (*python)->ops->inspect)
			(*python)->ops->inspect->search_tasks(*python, &contents->inspection);
	contents->has_searched = true;
	if (target->is_running) {
		read_all(contents);
		mf_snapshot_update_forecast(&contents->memory, &contents->forecast);
		forget(contents);
	}
	mf_snapshot_plan(&contents->memory, target, &contents->forecast);
}

void mf_contents_read(struct mf_contents *contents)
{
	if (!has_work(contents))
		return;
	mf_snapshot_open(&contents->memory, (struct mf_span){ 0 });
	read_all(contents);
}

// False if a frame was not there during the hold.
static bool attach_locals(struct mf_contents *contents, struct mf_finding *finding)
{
	const struct mf_tracked_thread *thread = finding->thread;
	const struct mf_variable **locals = contents->thread_locals.items + contents->thread_locals.count;
	bool is_whole = true;
	for (size_t i = 0; i < finding->result.depth; i++) {
		uint64_t identity = thread->stack.has_python_frames ? thread->stack.identities.items[i] : 0;
		const struct mf_variable *found = identity ? mf_map_get(&contents->locals_by_identity, identity) : NULL;
		is_whole &= found || !identity;
		locals[i] = found == &no_variables ? NULL : found;
	}
	contents->thread_locals.count += finding->result.depth;
	finding->result.locals = locals;
	return is_whole;
}

static int compare_tasks(const void *left, const void *right)
{
	const struct mf_task_stack *a = *(const struct mf_task_stack *const *)left;
	const struct mf_task_stack *b = *(const struct mf_task_stack *const *)right;
	int order = strcmp(a->kind, b->kind);
	order = order ? order : strverscmp(a->name ? a->name : "", b->name ? b->name : "");
	return order ? order : MF_COMPARE(a, b);
}

static void attach_tasks(struct mf_contents *contents, struct mf_sample *sample)
{
	contents->task_pointers.count = 0;
	MF_EACH(task, &contents->tasks) {
		if (task->result.depth) {
			task->result.sites = contents->task_sites.items + task->first;
			task->result.locals = contents->wants & MF_WANT_TASK_LOCALS ?
						      contents->task_locals.items + task->first :
						      NULL;
		}
		mf_task_links_offer(&contents->task_links, &task->result);
		if (!task->result.is_running && !mf_vec_push(&contents->task_pointers, &task->result))
			break;
	}
	mf_task_links_tie(&contents->task_links);
	mf_vec_sort(&contents->task_pointers, compare_tasks);
	sample->tasks = contents->task_pointers.items;
	sample->task_count = contents->task_pointers.count;
}

// While the GIL's holder stands still, no other thread can change an object of that Python.
static bool held_still(struct mf_contents *contents, struct mf_findings *findings)
{
	mf_python_mask changeable = (1U << contents->program->runtimes.python_count) - 1;
	MF_EACH(finding, &findings->list)
		if (!finding->ran_during_hold)
			changeable &= ~finding->thread->stack.gils_held;
	if (!changeable)
		return true;
	bool is_steady = true;
	MF_EACH(finding, &findings->list) {
		if (finding->ran_during_hold && finding->thread->stack.has_python_frames) {
			mf_map_put(&contents->restless, (uint64_t)finding->thread->proc.tid, contents);
			is_steady = false;
		}
	}
	return is_steady;
}

bool mf_contents_attach(struct mf_contents *contents, struct mf_findings *findings, bool is_final,
			struct mf_sample *sample)
{
	struct mf_notices *notices = contents->program->notices;
	MF_EACH(runtime, &contents->program->runtimes)
		if (contents->wants && !(*runtime)->ops->inspect && !(*runtime)->info.language)
			mf_notice(notices, "values and tasks cannot be read from %s", (*runtime)->info.title);
	size_t depth = 1;
	MF_EACH(finding, &findings->list)
		depth += finding->result.depth;
	contents->thread_locals.count = 0;
	if (!has_work(contents) || !mf_vec_reserve(&contents->thread_locals, depth))
		return true;
	bool is_whole = true;
	MF_EACH(finding, &findings->list)
		if (contents->wants & MF_WANT_LOCALS)
			is_whole &= attach_locals(contents, finding);
	attach_tasks(contents, sample);
	bool is_steady = held_still(contents, findings);
	if (contents->is_cut_short)
		mf_notice(notices, "some values are left out, so as not to hold the process for more than a second");
	if (is_final && !is_whole)
		mf_notice(notices, "a thread kept moving on, so some of its frames have no values");
	if (is_final && !is_steady)
		mf_notice(
			notices,
			"a thread kept waking and could not be held, so values and tasks may be of slightly different moments");
	return is_whole && is_steady;
}

void mf_contents_free(struct mf_contents *contents)
{
	mf_map_free(&contents->inspection.types, free);
	mf_map_free(&contents->inspection.spellings, NULL);
	mf_map_free(&contents->restless, NULL);
	mf_snapshot_free(&contents->memory);
	mf_vec_free(&contents->forecast.pages);
	mf_pool_free(&contents->texts);
	mf_vec_free(&contents->running.frames);
	mf_map_free(&contents->locals_by_identity, NULL);
	mf_vec_free(&contents->tasks);
	mf_vec_free(&contents->task_pointers);
	mf_task_links_free(&contents->task_links);
	mf_vec_free(&contents->task_sites);
	mf_vec_free(&contents->task_locals);
	mf_vec_free(&contents->thread_locals);
}
