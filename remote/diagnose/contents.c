#include "diagnose/contents.h"

// After this long, values are left out rather than hold a running process any longer.
#define MAX_HOLD MF_SECOND

static const struct mf_variable no_variables;

static const struct mf_inspect_ops *inspector(const struct mf_contents *contents)
{
	const struct mf_process *process = contents->process;
	return process->wants && process->runtime ? process->runtime->ops->inspect : NULL;
}

static const struct mf_variable *read_locals(struct mf_contents *contents, const struct mf_python_frame *frame)
{
	contents->is_cut_short |= mf_now() > contents->deadline;
	if (contents->is_cut_short || !frame->address)
		return NULL;
	return inspector(contents)->read_locals(contents->process->runtime, &contents->inspection, frame->address,
						false);
}

static void add_task(struct mf_inspection *inspection, const char *kind, const char *name,
		     const struct mf_python_stack *stack)
{
	struct mf_contents *contents = (struct mf_contents *)inspection;
	struct mf_stored_task task = { { kind, name ? mf_pool_string(&contents->texts, name) : NULL,
					 .depth = stack->frames.count },
				       contents->task_sites.count };
	bool stored = mf_vec_push(&contents->tasks, task);
	MF_EACH(frame, &stack->frames) {
		const struct mf_site_record *site = mf_sites_python(&contents->process->sites, frame);
		const struct mf_variable *locals =
			contents->process->wants & MF_WANT_TASK_LOCALS ? read_locals(contents, frame) : NULL;
		stored = stored && site && mf_vec_push(&contents->task_sites, site->id) &&
			 mf_vec_push(&contents->task_locals, locals);
	}
	contents->out_of_memory |= !stored;
}

static void read_all(struct mf_contents *contents)
{
	struct mf_process *process = contents->process;
	contents->deadline = process->frozen ? UINT64_MAX : mf_now() + MAX_HOLD;
	if (process->wants & MF_WANT_LOCALS) {
		inspector(contents)->list_frames(process->runtime, &contents->inspection, &contents->running);
		MF_EACH(frame, &contents->running.frames) {
			const struct mf_variable *locals = read_locals(contents, frame);
			contents->out_of_memory |= !mf_map_put(&contents->locals_by_identity, frame->identity,
							       (void *)(locals ? locals : &no_variables));
		}
	}
	if (process->wants & MF_WANT_TASKS)
		inspector(contents)->list_tasks(process->runtime, &contents->inspection);
}

static void forget(struct mf_contents *contents)
{
	mf_map_clear(&contents->inspection.types, free);
	mf_map_clear(&contents->inspection.spellings, NULL);
	mf_map_clear(&contents->locals_by_identity, NULL);
	contents->tasks.count = contents->task_sites.count = contents->task_locals.count = 0;
	contents->is_cut_short = false;
}

void mf_contents_rehearse(struct mf_contents *contents, struct mf_process *process)
{
	contents->process = process;
	contents->inspection = (struct mf_inspection){ &contents->memory,
						       &contents->texts,
						       &process->notices,
						       contents->inspection.types,
						       contents->inspection.spellings,
						       add_task };
	forget(contents);
	if (!inspector(contents))
		return;
	mf_snapshot_cache_present(&contents->memory, process->target);
	if (process->wants & MF_WANT_TASKS && !contents->has_searched)
		inspector(contents)->search_tasks(process->runtime, &contents->inspection);
	contents->has_searched = true;
	if (!process->frozen) {
		read_all(contents);
		mf_snapshot_update_forecast(&contents->memory, &contents->forecast);
		forget(contents);
	}
	mf_snapshot_plan(&contents->memory, process->target, &contents->forecast);
}

void mf_contents_read(struct mf_contents *contents)
{
	if (!inspector(contents))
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
	for (size_t i = 0; i < finding->view.depth; i++) {
		uint64_t identity = thread->has_python_frames ? thread->identities.items[i] : 0;
		const struct mf_variable *found = identity ? mf_map_get(&contents->locals_by_identity, identity) : NULL;
		is_whole &= found || !identity;
		locals[i] = found == &no_variables ? NULL : found;
	}
	contents->thread_locals.count += finding->view.depth;
	finding->view.locals = locals;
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

static void attach_tasks(struct mf_contents *contents)
{
	contents->task_pointers.count = 0;
	MF_EACH(task, &contents->tasks) {
		if (task->view.depth) {
			task->view.sites = contents->task_sites.items + task->first;
			task->view.locals = contents->process->wants & MF_WANT_TASK_LOCALS ?
						    contents->task_locals.items + task->first :
						    NULL;
		}
		contents->out_of_memory |= !mf_vec_push(&contents->task_pointers, &task->view);
	}
	mf_vec_sort(&contents->task_pointers, compare_tasks);
	contents->process->sample.tasks = contents->task_pointers.items;
	contents->process->sample.task_count = contents->task_pointers.count;
}

// While the GIL's holder stands still, no other thread can change an object.
static bool stood_still(const struct mf_findings *findings, bool is_final)
{
	bool is_still = true;
	MF_EACH(finding, &findings->list)
		if (finding->thread->view.gil == MF_GIL_HELD && !finding->thread->ran_during_hold)
			return true;
	MF_EACH(finding, &findings->list) {
		struct mf_tracked_thread *thread = finding->thread;
		is_still &= !(thread->ran_during_hold && thread->has_python_frames);
		thread->must_be_held =
			!is_final && thread->has_python_frames && (thread->ran_during_hold || finding->was_restless);
	}
	return is_still;
}

bool mf_contents_attach(struct mf_contents *contents, struct mf_findings *findings, bool is_final)
{
	struct mf_process *process = contents->process;
	if (process->wants && process->runtime && !inspector(contents))
		mf_notice(&process->notices, "values and tasks cannot be read from %s", process->runtime->info.title);
	size_t depth = 1;
	MF_EACH(finding, &findings->list)
		depth += finding->view.depth;
	contents->thread_locals.count = 0;
	contents->out_of_memory |= !mf_vec_reserve(&contents->thread_locals, depth);
	if (!inspector(contents) || contents->out_of_memory)
		return true;
	bool is_whole = true;
	MF_EACH(finding, &findings->list)
		if (process->wants & MF_WANT_LOCALS)
			is_whole &= attach_locals(contents, finding);
	attach_tasks(contents);
	bool is_still = stood_still(findings, is_final);
	if (contents->is_cut_short)
		mf_notice(&process->notices,
			  "some values are left out, so as not to hold the process for more than a second");
	if (is_final && !is_whole)
		mf_notice(&process->notices, "a thread kept moving on, so some of its frames have no values");
	if (is_final && !is_still)
		mf_notice(
			&process->notices,
			"a thread kept waking and could not be held, so values and tasks may be of slightly different moments");
	return is_whole && is_still;
}

void mf_contents_free(struct mf_contents *contents)
{
	mf_map_free(&contents->inspection.types, free);
	mf_map_free(&contents->inspection.spellings, NULL);
	mf_snapshot_free(&contents->memory);
	mf_vec_free(&contents->forecast.pages);
	mf_pool_free(&contents->texts);
	mf_vec_free(&contents->running.frames);
	mf_map_free(&contents->locals_by_identity, NULL);
	mf_vec_free(&contents->tasks);
	mf_vec_free(&contents->task_pointers);
	mf_vec_free(&contents->task_sites);
	mf_vec_free(&contents->task_locals);
	mf_vec_free(&contents->thread_locals);
}
