#include "diagnose/lock_request.h"

#include "arch/syscalls.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { WAIT_FOR_OFD_LOCK = 38 }; // F_OFD_SETLKW, which glibc 2.17 lacks
enum { FD_ARGUMENT, COMMAND_ARGUMENT, RANGE_ARGUMENT };

bool mf_waits_for_file_lock(const struct mf_position *position, long syscall)
{
	int command = (int)mf_syscall_argument(position, COMMAND_ARGUMENT);
	if (syscall == SYS_flock)
		return command == LOCK_SH || command == LOCK_EX;
	return syscall == SYS_fcntl && (command == F_SETLKW || command == WAIT_FOR_OFD_LOCK);
}

uint64_t mf_fdinfo_number(const char *fdinfo, const char *key)
{
	const char *found = fdinfo ? strstr(fdinfo, key) : NULL;
	return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

// `offset` is the descriptor's.
static bool read_range(struct mf_target *target, uint64_t address, int64_t offset, struct mf_lock_request *request)
{
	struct flock range;
	struct mf_file_lock *lock = &request->lock;
	int64_t start;
	int64_t end;
	if (!mf_target_read(target, address, &range, sizeof range) || range.l_type == F_UNLCK ||
	    __builtin_add_overflow(range.l_start, range.l_whence == SEEK_CUR ? offset : 0, &start) ||
	    __builtin_add_overflow(start, range.l_len - (range.l_len > 0), &end))
		return false;
	lock->is_exclusive = range.l_type == F_WRLCK;
	request->has_range = range.l_whence != SEEK_END;
	// A negative length counts back from the start, and 0 means all the rest.
	lock->first = MF_MIN(start, end);
	lock->last = range.l_len > 0 ? end : range.l_len ? start - 1 : INT64_MAX;
	return true;
}

// A line is "ID PARENT MAJOR:MINOR ... - TYPE ...".
static void read_mount(struct mf_target *target, struct mf_lock_request *request)
{
	char *text =
		mf_proc_read(target->thread_directory, mf_thread_path(request->waiter.reader, "mountinfo").text, NULL);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (!*line || strtoull(line, &line, 10) != request->mount || !strtoull(line, &line, 10))
			continue;
		unsigned major = (unsigned)strtoul(line, &line, 10);
		if (*line == ':')
			request->lock.device = makedev(major, (unsigned)strtoul(line + 1, NULL, 10));
		request->is_on_btrfs = strstr(line, " - btrfs ") != NULL;
	}
	free(text);
}

bool mf_read_lock_request(struct mf_target *target, const struct mf_tracked_thread *thread, struct mf_lock_request *ret)
{
	const struct mf_position *position = &thread->position;
	int command = (int)mf_syscall_argument(position, COMMAND_ARGUMENT);
	*ret = (struct mf_lock_request){
		.waiter = { target->pid, thread->proc.tid, .fd = (int)mf_syscall_argument(position, FD_ARGUMENT) },
		.lock = { MF_FLOCK, .is_exclusive = command == LOCK_EX, .last = INT64_MAX },
		.has_range = true,
	};
	char link[PATH_MAX];
	ssize_t length = readlink(mf_holder_path(&ret->waiter, "fd").text, link, sizeof link - 1);
	char *fdinfo = length > 0 ? mf_proc_read(AT_FDCWD, mf_holder_path(&ret->waiter, "fdinfo").text, NULL) : NULL;
	if (!fdinfo)
		return false;
	ret->waiter.key = mf_hash_bytes(link, (size_t)length);
	ret->mount = mf_fdinfo_number(fdinfo, "\nmnt_id:");
	ret->lock.inode = mf_fdinfo_number(fdinfo, "\nino:"); // since Linux 5.14
	int64_t offset = (int64_t)mf_fdinfo_number(fdinfo, "pos:");
	free(fdinfo);
	read_mount(target, ret);
	if (position->syscall == SYS_flock)
		return true;
	ret->lock.family = command == F_SETLKW ? MF_POSIX_LOCK : MF_OFD_LOCK;
	return read_range(target, mf_syscall_argument(position, RANGE_ARGUMENT), offset, ret);
}

// As in "1: POSIX  ADVISORY  WRITE 359 00:13:11691 0 EOF".
bool mf_parse_file_lock(const char *line, struct mf_file_lock *ret)
{
	enum { NUMBER, FAMILY, ADVICE, ACCESS, TAKER, MAJOR, MINOR, INODE, FIRST, LAST, WORDS };
	static const char *const families[] = {
		[MF_FLOCK] = "FLOCK", [MF_POSIX_LOCK] = "POSIX", [MF_OFD_LOCK] = "OFDLCK"
	};
	char copy[MF_LOCK_LINE_SIZE];
	snprintf(copy, sizeof copy, "%.*s", (int)strcspn(line, "\n"), line);
	char *words[WORDS];
	char *rest = NULL;
	for (size_t i = 0; i < WORDS; i++)
		if (!(words[i] = strtok_r(i ? NULL : copy, " \t:", &rest)))
			return false;
	*ret = (struct mf_file_lock){
		.is_exclusive = strcmp(words[ACCESS], "WRITE") == 0,
		.first = strtoll(words[FIRST], NULL, 10),
		.last = strcmp(words[LAST], "EOF") == 0 ? INT64_MAX : strtoll(words[LAST], NULL, 10),
		.taker = (pid_t)strtol(words[TAKER], NULL, 10),
		.device = makedev((unsigned)strtoul(words[MAJOR], NULL, 16), (unsigned)strtoul(words[MINOR], NULL, 16)),
		.inode = strtoull(words[INODE], NULL, 10),
	};
	MF_EACH_IN(family, families) {
		ret->family = (enum mf_lock_family)(family - families);
		if (strcmp(words[FAMILY], *family) == 0)
			return true;
	}
	return false;
}

bool mf_lock_conflicts(const struct mf_lock_request *request, const struct mf_file_lock *held)
{
	const struct mf_file_lock *wanted = &request->lock;
	bool overlaps = request->has_range ? held->first <= wanted->last && wanted->first <= held->last :
					     held->first == 0 && held->last == INT64_MAX;
	return (held->family == MF_FLOCK) == (wanted->family == MF_FLOCK) &&
	       (held->is_exclusive || wanted->is_exclusive) && overlaps;
}
