#include "pstack/live.h"

#include "common/choice.h"
#include "common/family.h"
#include "dump/views.h"
#include "dumpfile/forwarding.h"
#include "shell/shell.h"

struct run {
	const struct options *options;
	struct mf_debug_cache *debug_cache;
	struct mf_copier *copier;
	struct choice choice;
	LIST(pid_t) seen;
	size_t shown;
	bool failed;
};

static void print(struct run *run, struct dump *dump)
{
	if (run->options->interactive) {
		shell_run(dump, 1);
	} else if (run->options->json) {
		char *text;
		size_t size;
		FILE *stream = alloc_open_text(&text, &size);
		view_json(stream, dump);
		fclose(stream);
		forwarding_write(&run->options->shared, text, size);
		free(text);
	} else {
		fputs(run->shown ? "\n" : "", stdout);
		view_text(stdout, dump);
	}
	run->shown++;
	if (!cli_flush(stdout, "standard output"))
		exit(EXIT_FAILURE);
	sources_report(&dump->sources);
}

// Closes `process`, or frees the `error` from opening it. A descendant that has ended or has no Python is no failure,
// since the user did not name the descendant.
static void show(struct run *run, struct mf_process *process, struct mf_error *error, bool was_named)
{
	struct dump dump = { run->options, process,
			     .wants = run->options->wants | (run->options->interactive ? MF_WANT_LOCALS : 0) };
	if (!error && run->options->shared.debug)
		cli_print_log(process);
	bool has_nothing = !error && run->options->shared.flags & MF_PYTHON_ONLY && !mf_process_runtime(process, 0);
	if (!error && !has_nothing) {
		mf_process_use_copier(process, run->copier);
		error = dump_read(&dump);
	}
	if (dump.sample)
		print(run, &dump);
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
	run.failed |= !choice_finish(&run.choice, run.shown > 0);
	mf_debug_cache_free(run.debug_cache);
	mf_copier_free(run.copier);
	list_free(&run.seen);
	return !run.failed || forwarding_forbids_failure(&options->shared);
}
