#include "pstack/live.h"

#include "common/choice.h"
#include "common/family.h"
#include "dump/headings.h"
#include "dump/views.h"
#include "dumpfile/forwarding.h"
#include "merge/merge.h"
#include "pstack/rescue.h"
#include "pstack/turns.h"
#include "shell/shell.h"

// A dump as text or JSON.
struct rendering {
	pid_t pid;
	char *text;
	size_t size;
};

struct run {
	const struct options *options;
	struct mf_debug_cache *debug_cache;
	struct mf_copier *copier;
	struct choice choice;
	struct turns turns;
	// With several processes, the output waits for the cycles among them. NULL for a single process.
	struct mf_wait_graph *graph;
	LIST(struct rendering) held;
	struct merge *merge; // NULL without --merge
	LIST(pid_t) seen;
	size_t dumps;
	bool has_printed, failed;
};

static void separate(struct run *run)
{
	fputs(run->has_printed && !run->options->json ? "\n" : "", stdout);
	run->has_printed = true;
}

static void print_held(void *arg)
{
	struct run *run = arg;
	EACH(rendering, &run->held) {
		separate(run);
		if (run->options->json)
			forwarding_write(&run->options->shared, rendering->text, rendering->size);
		else
			fwrite(rendering->text, 1, rendering->size, stdout);
		free(rendering->text);
	}
	list_free(&run->held);
}

static void render(struct run *run, struct dump *dump)
{
	struct rendering rendering = { .pid = dump->identity.pid };
	FILE *stream = alloc_open_text(&rendering.text, &rendering.size);
	if (run->options->json)
		view_json(stream, dump);
	else
		view_text(stream, dump);
	fclose(stream);
	rescue_lock();
	list_push(&run->held, rendering);
	rescue_unlock();
	if (!run->graph)
		print_held(run);
}

static void take_dump(struct run *run, struct dump *dump)
{
	if (run->options->interactive)
		shell_run(dump, 1);
	else if (run->merge)
		merge_add(run->merge, dump);
	else
		render(run, dump);
	run->dumps++;
	cli_flush_output_or_exit();
	sources_report(&dump->sources);
}

static bool is_in_cycle(const struct mf_probable_deadlock *cycle, pid_t pid)
{
	for (size_t i = 0; i < cycle->count; i++)
		if (cycle->members[i]->pid == pid)
			return true;
	return false;
}

static void take_cycle(struct run *run, const struct mf_probable_deadlock *cycle)
{
	struct mf_editor *editor = dump_edit_cycle(run->options, cycle);
	if (run->merge) {
		merge_add_cycle(run->merge, cycle);
	} else if (run->options->json) {
		EACH(rendering, &run->held)
			if (is_in_cycle(cycle, rendering->pid))
				view_json_add_cycle(&rendering->text, &rendering->size, cycle);
	} else {
		separate(run);
		heading_print_probable_deadlock(stdout, cycle, run->options->coloured);
	}
	mf_editor_free(editor);
}

static void print_cycles_and_held_dumps(struct run *run)
{
	const struct mf_probable_deadlock *const *cycles;
	size_t count;
	struct mf_error *error = mf_wait_graph_find_deadlocks(run->graph, &cycles, &count);
	if (error)
		cli_say("cannot look for deadlocks across processes: %s", mf_error_message(error));
	run->failed |= error != NULL;
	mf_error_free(error);
	rescue_end();
	for (size_t i = 0; i < count; i++)
		take_cycle(run, cycles[i]);
	print_held(run);
	cli_flush_output_or_exit();
}

static bool runs_python(const struct mf_process *process)
{
	const struct mf_runtime_info *first = mf_process_runtime(process, 0);
	return first && !first->language;
}

// Closes `process`, or frees the `error` from opening it. A descendant that has ended or has no Python is no failure,
// since the user did not name the descendant.
static void show(struct run *run, struct mf_process *process, struct mf_error *error, bool was_named)
{
	struct dump dump = { run->options, process,
			     .wants = run->options->wants | (run->options->interactive ? MF_WANT_LOCALS : 0) };
	if (!error && run->options->shared.debug)
		cli_print_log(process);
	bool has_nothing = !error && run->options->shared.flags & MF_PYTHON_ONLY && !runs_python(process);
	if (!error && !has_nothing) {
		mf_process_use_copier(process, run->copier);
		mf_process_use_wait_graph(process, run->graph);
		error = dump_read(&dump);
	}
	turns_end(&run->turns);
	if (dump.sample)
		take_dump(run, &dump);
	if (!error)
		cli_report_notices(dump.process); // the shell may have replaced the handle
	if (has_nothing && was_named)
		cli_say("process %d runs no Python that we can read%s", mf_process_pid(process),
			mf_why_no_native_frames() ? "" : "; leave out --python-only to see its native frames");
	bool matters = error && (was_named || !choice_excuses(&run->choice, error));
	if (matters)
		cli_say("%s", mf_error_message(error));
	run->failed |= matters || (has_nothing && was_named);
	mf_error_free(error);
	dump_free(&dump);
}

static void show_process(struct run *run, pid_t pid, bool was_named)
{
	EACH(earlier, &run->seen)
		if (*earlier == pid && run->options->shared.subprocesses)
			return;
	list_push(&run->seen, pid);
	if (shared_options_choose_processes(&run->options->shared))
		turns_take(&run->turns, pid);
	struct mf_process *process = NULL;
	struct mf_error *error =
		mf_process_open_with_cache(pid, run->options->shared.flags, run->debug_cache, &process);
	show(run, process, error, was_named);
}

static void show_descendants(struct run *run, pid_t ancestor)
{
	struct family family;
	family_init(&family, ancestor);
	family_update(&family);
	EACH(pid, &family.news)
		show_process(run, *pid, false);
	run->failed |= family.lacked_descriptors;
	family_free(&family);
}

bool live_show(const struct options *options)
{
	struct run run = { options, ALLOC_RETRY(mf_debug_cache_create()), .failed = false };
	run.choice = choice_make(&options->shared);
	if (options->tid || options->interactive)
		choice_require_one(&run.choice, options->tid ? "--thread" : "--interactive");
	bool may_be_several = options->shared.pids.count + run.choice.pids.count > 1 || options->shared.subprocesses;
	if (may_be_several && !options->interactive)
		run.graph = ALLOC_RETRY(mf_wait_graph_create());
	if (options->shared.merges)
		run.merge = merge_create(options);
	else if (run.graph)
		rescue_begin(print_held, &run);
	// Left to itself, the library loads the copier only for a running thread, which keeps other dumps quick.
	if (options->shared.capture == CAPTURE_AUTO)
		run.copier = ALLOC_RETRY(mf_copier_create());
	else if (!capture_open(options->shared.capture, 0, &run.copier))
		exit(EXIT_FAILURE);
	if (options->core) {
		struct mf_process *process = NULL;
		struct mf_error *error = mf_process_open_core(options->core, options->executable, options->sysroot,
							      options->shared.flags, &process);
		show(&run, process, error, true);
	}
	EACH(pid, &options->shared.pids) {
		show_process(&run, *pid, true);
		if (options->shared.subprocesses)
			show_descendants(&run, *pid);
	}
	EACH(pid, &run.choice.pids) {
		show_process(&run, *pid, options->tid != 0); // a thread that is missing is MF_GONE too
		if (options->shared.subprocesses)
			show_descendants(&run, *pid);
	}
	if (run.graph)
		print_cycles_and_held_dumps(&run);
	if (run.merge) {
		merge_print(stdout, run.merge);
		merge_free(run.merge);
		cli_flush_output_or_exit();
	}
	run.failed |= !choice_finish(&run.choice, run.dumps > 0);
	mf_wait_graph_free(run.graph);
	mf_debug_cache_free(run.debug_cache);
	mf_copier_free(run.copier);
	list_free(&run.seen);
	return !run.failed || forwarding_forbids_failure(&options->shared);
}
