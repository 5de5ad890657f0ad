#include "target/live_open.h"

#include "arch/cpu.h"
#include "target/denial.h"
#include "target/live_io.h"
#include "target/start_vector.h"
#include "target/visibility.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

// A thread that calls exec takes over the leader's id, and for a moment no thread may be listed alive.
#define READER_SEARCHES 3
#define READER_SEARCH_PAUSE MF_MILLISECOND
#define DESCRIPTOR_SHARE_OF_THREADS 2 // one half

static void release_program(struct mf_live *live)
{
	if (live->memory >= 0)
		close(live->memory);
	if (live->witness.fd >= 0)
		close(live->witness.fd);
	if (live->root >= 0)
		close(live->root);
	live->witness = (struct mf_witness){ .fd = -1 };
	live->memory = live->root = -1;
	free(live->root_path);
	live->root_path = NULL;
}

static struct mf_error *read_command(struct mf_live *live, const struct mf_proc_status *status)
{
	size_t size = 0;
	char *text = mf_proc_read(live->target.thread_directory, mf_thread_path(live->reader, "cmdline").text, &size);
	live->exec_unfinished |= text && !size;
	// A program that rewrites its title pads it with NULs.
	while (text && size > 1 && !text[size - 1] && !text[size - 2])
		size--;
	if (!text || !text[0]) {
		free(text);
		text = mf_strdup(status->name);
		size = 1;
	}
	size_t count = 0;
	for (size_t at = 0; text && at < size; at += strlen(text + at) + 1)
		count++;
	if (!text || !mf_vec_reserve(&live->command, count + 1)) {
		free(text);
		return mf_error_no_memory();
	}
	free(live->command_text);
	live->command_text = text;
	for (size_t i = 0; i < count; i++, text += strlen(text) + 1)
		live->command.items[i] = text;
	live->command.items[count] = NULL;
	return NULL;
}

static struct mf_error *check_architecture(const struct mf_live *live)
{
	Elf64_Ehdr header;
	int fd = mf_live_open_thread_file(live, live->reader, "exe", O_RDONLY);
	if (fd < 0)
		return NULL;
	bool known = pread(fd, &header, sizeof header, 0) == sizeof header;
	close(fd);
	if (known && (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != MF_ELF_MACHINE))
		return mf_error_new(MF_UNSUPPORTED,
				    "process %d is not a " MF_CPU_NAME " program, the only kind supported",
				    live->target.pid);
	return NULL;
}

// These three give 0 or an errno value.
static int open_witness(struct mf_live *live)
{
	static const char *const files[] = {
		[MF_WITNESS_PAGE_MAP] = "pagemap", [MF_WITNESS_MEMORY] = "mem", [MF_WITNESS_MAPS] = "maps"
	};
	for (enum mf_witness_kind kind = 0; kind < MF_COUNT(files); kind++) {
		live->witness =
			(struct mf_witness){ mf_live_open_thread_file(live, live->reader, files[kind], O_RDONLY),
					     .kind = kind };
		if (live->witness.fd >= 0)
			return 0;
	}
	return errno;
}

// Either way of reading takes the same rights as attaching, and disturbs nothing.
static int find_way_to_read(struct mf_live *live)
{
	int reason = mf_live_probe_reading(live);
	if (!reason || reason == ESRCH)
		return reason;
	live->memory = mf_live_open_thread_file(live, live->reader, "mem", O_RDONLY);
	return live->memory < 0 ? errno : 0;
}

static int open_memory(struct mf_live *live, struct mf_proc_status *status)
{
	if (!mf_live_find_reader(live, status))
		return ESRCH;
	// The witness comes first, so that it sees an exec that the rest has missed.
	int reason = open_witness(live);
	if (!reason && !(reason = find_way_to_read(live)))
		return mf_live_probe_tracing(live);
	// The files of a thread that is just ending are refused to all but root.
	return reason == ENOENT || !mf_live_try_reader(live, live->reader, status) ? ESRCH : reason;
}

struct mf_error *mf_live_bind_program(struct mf_live *live)
{
	live->may_share_program = mf_live_read_flags(live) & MF_FORKED_WITHOUT_EXEC;
	struct mf_proc_status status;
	int old_root = live->root;
	live->root = -1;
	int reason = ESRCH;
	for (int search = 0; reason == ESRCH && search < READER_SEARCHES; search++) {
		if (search > 0)
			mf_sleep(READER_SEARCH_PAUSE);
		release_program(live);
		reason = open_memory(live, &status);
	}
	// Debug files are looked for under the root even after the process has ended.
	live->root = reason ? -1 : mf_live_open_thread_file(live, live->reader, "root", O_PATH);
	if (live->root < 0)
		live->root = old_root;
	else if (old_root >= 0)
		close(old_root);
	if (reason == ESRCH)
		return mf_live_ended(live);
	if (reason == EACCES || reason == EPERM || reason == ENOSYS)
		return mf_denial_explain(&status);
	if (reason)
		return mf_error_os(reason, "open the process's memory");

	char root_path[PATH_MAX];
	ssize_t length = readlinkat(live->target.thread_directory, mf_thread_path(live->reader, "root").text, root_path,
				    sizeof root_path);
	live->root_path = length > 1 ? mf_strndup(root_path, (size_t)length) : NULL;
	live->namespaced = status.namespaced;
	struct mf_start_vector vector = mf_read_start_vector(live);
	live->target.entry_point = vector.entry_point;
	live->exec_unfinished = vector.is_unfinished;
	mf_witness_take_stamp(&live->witness, vector.random_bytes);
	struct mf_error *error = check_architecture(live);
	return error ? error : read_command(live, &status);
}

static struct mf_error *open_thread_directory(struct mf_live *live, pid_t pid)
{
	struct mf_proc_status status;
	if (mf_proc_read_status_of(pid, &status)) {
		live->target.pid = status.tgid;
		live->target.thread_directory = mf_open_thread_directory(status.tgid);
	}
	if (live->target.thread_directory < 0)
		return mf_explain_absence(pid, errno);
	if (live->target.pid == getpid())
		return mf_error_new(MF_UNSUPPORTED, "process %d is this program itself, which cannot trace itself",
				    pid);

	struct mf_proc_status reader;
	if (mf_live_find_reader(live, &reader))
		return NULL;
	struct mf_error *error = mf_live_explain_unlisted_threads(live);
	if (error)
		return error;
	if (mf_proc_state_is_dead(status.state))
		return mf_error_new(MF_GONE,
				    "process %d is a zombie: it has ended, and its parent has not waited for it",
				    live->target.pid);
	if (mf_live_read_flags(live) & MF_KERNEL_THREAD)
		return mf_error_new(MF_UNSUPPORTED, "process %d is a kernel thread, which has no memory to read",
				    live->target.pid);
	return mf_live_ended(live);
}

struct mf_error *mf_live_open(struct mf_live *live, pid_t pid)
{
	*live = (struct mf_live){ .target = { .ops = &mf_live_ops, .is_running = true, .thread_directory = -1 },
				  .witness.fd = -1,
				  .memory = -1,
				  .root = -1 };
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		live->descriptors_to_keep = (int)MF_MIN(files.rlim_cur / DESCRIPTOR_SHARE_OF_THREADS, INT_MAX);

	struct mf_error *error = mf_require_own_proc();
	if (!error)
		error = open_thread_directory(live, pid);
	if (!error)
		error = mf_live_bind_program(live);
	if (error)
		mf_live_close(live);
	return error;
}

void mf_live_close(struct mf_live *live)
{
	release_program(live);
	if (live->target.thread_directory >= 0)
		close(live->target.thread_directory);
	mf_mappings_free(&live->target.mappings);
	free(live->command_text);
	mf_vec_free(&live->command);
}
