// process.c: opening and closing a handle.
#include "process/process.h"

#include "target/host.h"
#include "target/live_open.h"
#include "target/visibility.h"

#include <sys/utsname.h>
#include <unistd.h>

const char *mf_version(void)
{
	return PACKAGE_VERSION;
}

struct mf_error *mf_process_require(const struct mf_process *process, enum mf_target_kind kind)
{
	if (process->kind == kind)
		return NULL;
	return mf_error_new(MF_UNSUPPORTED, kind == MF_TARGET_LIVE ?
						    "that takes a process that is running, not a core or a host" :
						    "the handle is not a host's");
}

struct mf_error *mf_process_end_call(struct mf_process *process, uint64_t failures_before, struct mf_error *error)
{
	mf_process_end_query(process, failures_before);
	if (mf_allocation_failures() == failures_before)
		return error;
	mf_error_free(error);
	return mf_error_shortage(mf_allocation_errno(), process->live_pid);
}

void mf_process_end_query(struct mf_process *process, uint64_t failures_before)
{
	// What could not be read stays unread, so the notice is due even after an error has told of it.
	if (mf_allocation_failures() != failures_before)
		mf_notice_shortage(&process->notices, mf_allocation_errno());
	mf_log_flush(&process->notices.log);
}

void mf_process_set_log(struct mf_process *process, void (*write)(void *arg, const char *line), void *arg)
{
	struct mf_log *log = &process->notices.log;
	log->write = write;
	log->arg = arg;
	log->is_on = write != NULL;
	mf_log_flush(log);
}

// A handle on its way to being opened.
struct opening {
	uint64_t failures_before;
	struct mf_process *process;   // NULL if memory has run out
	struct mf_debug_cache *cache; // may be NULL
};

static struct opening begin_opening(enum mf_target_kind kind)
{
	struct opening opening = { .failures_before = mf_allocation_failures() };
	opening.process = mf_calloc(1, sizeof *opening.process);
	if (!opening.process)
		return opening;
	opening.process->kind = kind;
	// The caller can ask for the log only once the handle is open, so these first lines are always kept.
	opening.process->notices.log = (struct mf_log){ .is_on = true, .start = mf_now() };
	return opening;
}

static void log_target(struct mf_process *process, unsigned flags)
{
	static const char *const kinds[] = { [MF_TARGET_LIVE] = "a live process",
					     [MF_TARGET_CORE] = "a core",
					     [MF_TARGET_HOST] = "a debugger's target" };
	struct mf_log *log = &process->notices.log;
	struct utsname system = { 0 };
	uname(&system);
	mf_log(log, "mixedframes %s on Linux %s %s, as user %u", mf_version(), system.release, system.machine,
	       geteuid());
	mf_log(log, "target: %s%s%s%s%s", kinds[process->kind],
	       process->kind == MF_TARGET_LIVE && process->live->namespaced ? ", in another pid namespace" : "",
	       flags & MF_PYTHON_ONLY ? "; Python frames only" : "", flags & MF_ALL_FRAMES ? "; all frames" : "",
	       flags & MF_NO_CACHE ? "; no cache of rules" : "");
}

static struct mf_error *start_program(struct mf_process *process, unsigned flags, struct mf_debug_cache *cache)
{
	if (mf_why_no_native_frames() && !(flags & MF_PYTHON_ONLY)) {
		flags |= MF_PYTHON_ONLY;
		mf_notice(&process->notices, "%s", mf_why_no_native_frames());
	}
	log_target(process, flags);
	process->capture.program = &process->program;
	struct mf_error *error = mf_program_init(&process->program, process->target, &process->notices, flags);
	mf_program_use_cache(&process->program, cache);
	// A debugger asks its user before it downloads anything.
	process->program.modules.debug_search.has_given_up_downloads = process->kind == MF_TARGET_HOST;
	if (error || (error = mf_program_start(&process->program)))
		return error;
	// So that the user hears of every file that a core lacks, and not of one more each time that they bring one.
	if (process->kind == MF_TARGET_CORE)
		MF_EACH(mapped, &process->program.modules.mapped)
			mf_module_load(mapped->module);
	return NULL;
}

// `error` is that of opening the target.
static struct mf_error *end_opening(struct opening opening, struct mf_error *error, unsigned flags,
				    struct mf_process **ret)
{
	error = mf_process_end_call(opening.process, opening.failures_before,
				    error ? error : start_program(opening.process, flags, opening.cache));
	opening.process->notices.log.is_on = false;
	if (error)
		mf_process_close(opening.process);
	else
		*ret = opening.process;
	return error;
}

static void note_debugger(struct mf_process *process)
{
	pid_t tracer = mf_live_find_debugger(process->live);
	struct mf_proc_status status;
	if (tracer && mf_proc_read_status_of(tracer, &status))
		mf_notice(&process->notices, "another tracer, process %d (%s), is attached to process %d", status.tgid,
			  status.name, process->target->pid);
}

static struct mf_error *open_live(struct mf_process *process, pid_t pid)
{
	process->live_pid = pid;
	struct mf_live *live = mf_malloc(sizeof *live);
	if (!live)
		return mf_error_no_memory();
	struct mf_error *error = mf_live_open(live, pid);
	if (error) {
		free(live);
		return error;
	}
	process->live = live;
	if (pid != live->target.pid)
		mf_notice(&process->notices, "%d is a thread of process %d", pid, live->target.pid);
	note_debugger(process);
	return NULL;
}

struct mf_error *mf_process_open_with_cache(pid_t pid, unsigned flags, struct mf_debug_cache *cache,
					    struct mf_process **ret)
{
	struct opening opening = begin_opening(MF_TARGET_LIVE);
	opening.cache = cache;
	return opening.process ? end_opening(opening, open_live(opening.process, pid), flags, ret) :
				 mf_error_no_memory();
}

struct mf_error *mf_process_open(pid_t pid, unsigned flags, struct mf_process **ret)
{
	return mf_process_open_with_cache(pid, flags, NULL, ret);
}

struct mf_error *mf_process_reopen(const struct mf_process *process, struct mf_process **ret)
{
	struct mf_error *error = mf_process_require(process, MF_TARGET_LIVE);
	if (error)
		return error;
	struct mf_process *again = NULL;
	error = mf_process_open_with_cache(process->target->pid, process->program.flags, process->program.cache,
					   &again);
	// Asked afterwards: while the old process lives, its id is nobody else's.
	if (mf_live_count_threads(process->live) == 0) {
		mf_error_free(error);
		mf_process_close(again);
		return mf_live_ended(process->live);
	}
	if (again) {
		again->capture.kernel.copier = process->capture.kernel.copier;
		mf_process_use_socket_cache(again, process->sampling.causes.shared_sockets);
		mf_process_set_log(again, process->notices.log.write, process->notices.log.arg);
	}
	*ret = again;
	return error;
}

void mf_process_use_copier(struct mf_process *process, struct mf_copier *copier)
{
	if (process->kind == MF_TARGET_LIVE && !process->capture.kernel.copier)
		process->capture.kernel.copier = copier;
}

void mf_process_use_socket_cache(struct mf_process *process, struct mf_socket_cache *cache)
{
	process->sampling.causes.shared_sockets = cache;
}

void mf_process_use_wait_graph(struct mf_process *process, struct mf_wait_graph *graph)
{
	process->wait_graph = graph;
}

void mf_process_pause(struct mf_process *process)
{
	process->capture.kernel.wants_clock = false;
	if (process->capture.kernel.client)
		mf_client_withdraw(process->capture.kernel.client);
}

struct mf_error *mf_process_open_core(const char *path, const char *executable, const char *sysroot, unsigned flags,
				      struct mf_process **ret)
{
	struct opening opening = begin_opening(MF_TARGET_CORE);
	struct mf_process *process = opening.process;
	if (!process)
		return mf_error_no_memory();
	struct mf_error *error = mf_require_proc();
	if (!error)
		error = mf_core_open(path, executable, sysroot, &process->notices, &process->core);
	return end_opening(opening, error, flags, ret);
}

struct mf_error *mf_host_open_with_flags(const struct mf_host *host, unsigned flags, struct mf_process **ret)
{
	struct opening opening = begin_opening(MF_TARGET_HOST);
	struct mf_process *process = opening.process;
	if (!process)
		return mf_error_no_memory();
	process->frozen = mf_host_target_create(host, &process->notices);
	return end_opening(opening, process->frozen ? NULL : mf_error_no_memory(), flags, ret);
}

struct mf_error *mf_host_open(const struct mf_host *host, struct mf_process **ret)
{
	return mf_host_open_with_flags(host, 0, ret);
}

static void close_target(struct mf_process *process)
{
	if (process->kind == MF_TARGET_LIVE) {
		mf_live_close(process->live);
		free(process->live);
	} else {
		process->frozen->ops->close(process->frozen);
	}
}

void mf_process_close(struct mf_process *process)
{
	if (!process)
		return;
	mf_capture_log_totals(&process->capture, &process->notices.log);
	process->notices.log.is_deferred = false;
	mf_log_flush(&process->notices.log);
	mf_host_result_free(&process->host_result);
	mf_diagnosis_free(&process->diagnosis);
	mf_vec_free(&process->sampling.sleepers.watched);
	mf_vec_free(&process->sampling.running_python.list);
	mf_vec_free(&process->sampling.vforks.spawners.list);
	mf_harvester_free(&process->sampling.harvester);
	mf_workers_free(&process->sampling.workers);
	mf_causes_free(&process->sampling.causes);
	mf_task_looks_free(&process->sampling.task_looks);
	mf_vec_free(&process->round.reported);
	mf_vec_free(&process->round.dropped);
	mf_capture_free(&process->capture);
	mf_threads_clear(&process->threads);
	mf_program_deinit(&process->program);
	if (process->target)
		close_target(process);
	mf_notices_free(&process->notices);
	free(process);
}
