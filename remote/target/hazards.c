#include "target/hazards.h"

#include "arch/syscalls.h"
#include "target/wait_channel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

// No call moves more than this at once.
#define LARGEST_TRANSFER ((uint64_t)INT_MAX & ~(MF_LARGEST_PAGE - 1))
#define LARGEST_ERROR 4095
enum { NO_ARGUMENT = -1 };

// A call that moves data, and gives what it has moved so far if a signal comes.
struct transfer {
	short call;
	enum { COUNT, VECTOR, MESSAGE, MESSAGES } form;
	signed char size, file, flags; // arguments; for a vector `size` is the length of the argument before it
	bool receives;		       // so it may give less anyway
};

static const struct transfer transfers[] = {
	{ SYS_write, COUNT, 2, 0, NO_ARGUMENT, false },
	{ SYS_pwrite64, COUNT, 2, 0, NO_ARGUMENT, false },
	{ SYS_writev, VECTOR, 2, 0, NO_ARGUMENT, false },
	{ SYS_pwritev, VECTOR, 2, 0, NO_ARGUMENT, false },
	{ SYS_pwritev2, VECTOR, 2, 0, NO_ARGUMENT, false },
	{ SYS_vmsplice, VECTOR, 2, 0, NO_ARGUMENT, false },
	{ SYS_sendto, COUNT, 2, 0, 3, false },
	{ SYS_sendmsg, MESSAGE, 1, 0, 2, false },
	{ SYS_sendmmsg, MESSAGES, 2, 0, 3, false },
	{ SYS_sendfile, COUNT, 3, 0, NO_ARGUMENT, false },
	{ SYS_splice, COUNT, 4, 2, NO_ARGUMENT, false },
	{ SYS_copy_file_range, COUNT, 4, 2, NO_ARGUMENT, false },
	{ SYS_getrandom, COUNT, 1, NO_ARGUMENT, NO_ARGUMENT, false },
	{ SYS_read, COUNT, 2, 0, NO_ARGUMENT, true },
	{ SYS_pread64, COUNT, 2, 0, NO_ARGUMENT, true },
	{ SYS_readv, VECTOR, 2, 0, NO_ARGUMENT, true },
	{ SYS_recvfrom, COUNT, 2, 0, 3, true },
	{ SYS_recvmsg, MESSAGE, 1, 0, 2, true },
	{ SYS_recvmmsg, MESSAGES, 2, 0, 3, true },
};

// Those that give EINTR, besides the transfers and epoll's. The first three do so only on a socket with a timeout.
static const short interruptible_calls[] = {
	SYS_accept, SYS_accept4, SYS_connect, SYS_rt_sigtimedwait, SYS_semop, SYS_semtimedop, SYS_io_getevents,
};

// Devices that fill a whole buffer, unless a signal comes.
static const char *const generous_devices[] = { "/dev/zero", "/dev/random", "/dev/urandom", NULL };
static const char *const pipes[] = { "pipe:*", NULL };
static const char *const sockets[] = { "socket:*", NULL };

static struct mf_thread_path descriptor_path(const struct mf_proc_thread *thread, const char *directory, uint64_t fd)
{
	char name[sizeof "fdinfo/-2147483648"];
	snprintf(name, sizeof name, "%s/%d", directory, (int)fd);
	return mf_thread_path(thread->tid, name);
}

// By the link's text: following the link could hang on a dead file server.
static bool descriptor_is(const struct mf_proc_thread *thread, uint64_t fd, const char *const *patterns)
{
	char link[sizeof "/dev/urandom" + 1] = "";
	return readlinkat(thread->live->target.thread_directory, descriptor_path(thread, "fd", fd).text, link,
			  sizeof link - 1) > 0 &&
	       mf_matches_any(link, patterns);
}

// 0 if it cannot be read.
static uint64_t read_fdinfo(const struct mf_proc_thread *thread, uint64_t fd, const char *key)
{
	char *text =
		mf_proc_read(thread->live->target.thread_directory, descriptor_path(thread, "fdinfo", fd).text, NULL);
	const char *line = text ? strstr(text, key) : NULL;
	uint64_t value = line ? strtoull(line + strlen(key), NULL, 0) : 0;
	free(text);
	return value;
}

static const struct transfer *find_transfer(long call)
{
	MF_EACH_IN(transfer, transfers)
		if (transfer->call == call)
			return transfer;
	return NULL;
}

static uint64_t argument(const struct mf_position *position, int index)
{
	return index <= NO_ARGUMENT ? 0 : mf_syscall_argument(position, (size_t)index);
}

static uint64_t sum_vector(struct mf_target *target, uint64_t address, uint64_t length)
{
	struct iovec vector[IOV_MAX];
	uint64_t sum = 0;
	if (length <= IOV_MAX && mf_target_read(target, address, vector, length * sizeof *vector))
		for (size_t i = 0; i < length; i++)
			sum += vector[i].iov_len;
	return sum;
}

// How much the call would move if nothing came between; 0 if it promises no amount.
static uint64_t promised_size(const struct mf_proc_thread *thread, const struct mf_position *position,
			      const struct transfer *transfer)
{
	struct mf_target *target = &thread->live->target;
	uint64_t size = argument(position, transfer->size);
	uint64_t flags = argument(position, transfer->flags);
	if (flags & MSG_DONTWAIT ||
	    (transfer->receives && !(flags & MSG_WAITALL) &&
	     (transfer->flags != NO_ARGUMENT || !descriptor_is(thread, argument(position, 0), generous_devices))))
		return 0;
	struct msghdr message;
	if (transfer->form == VECTOR)
		size = sum_vector(target, argument(position, transfer->size - 1), size);
	else if (transfer->form == MESSAGE)
		size = mf_target_read(target, size, &message, sizeof message) ?
			       sum_vector(target, (uintptr_t)message.msg_iov, message.msg_iovlen) :
			       0;
	return MF_MIN(size, LARGEST_TRANSFER);
}

// These calls give less by themselves at the end of their source, or if that is no file.
static bool has_drained_source(const struct mf_proc_thread *thread, const struct mf_position *position)
{
	long call = position->left_syscall;
	if (call != SYS_sendfile && call != SYS_splice && call != SYS_copy_file_range)
		return false;
	int source = call == SYS_sendfile; // the next argument points to the offset, or is NULL
	uint64_t fd = argument(position, source);
	uint64_t offset = 0;
	if (!argument(position, source + 1))
		offset = read_fdinfo(thread, fd, "pos:");
	else if (!mf_target_read(&thread->live->target, argument(position, source + 1), &offset, sizeof offset))
		return false;
	struct statx file;
	return statx(thread->live->target.thread_directory, descriptor_path(thread, "fd", fd).text, AT_STATX_DONT_SYNC,
		     STATX_TYPE | STATX_SIZE, &file) == 0 &&
	       (!S_ISREG(file.stx_mode) || offset >= file.stx_size);
}

static enum mf_hazard hazard_of_hidden_wait(const struct mf_proc_thread *thread)
{
	switch (mf_read_wait_channel(thread->live, thread->tid)) {
	case MF_CHANNEL_RESTARTS:
	case MF_CHANNEL_FREEZER: // which has interrupted the call already
		return MF_HAZARD_NONE;
	case MF_CHANNEL_SENDS:
		return MF_HAZARD_SHORT_COUNT;
	default:
		return MF_HAZARD_EINTR;
	}
}

enum mf_hazard mf_hazard_of_wait(const struct mf_proc_thread *thread, const struct mf_position *position)
{
	if (mf_wait_is_hidden(position))
		return hazard_of_hidden_wait(thread);
	const struct transfer *transfer = find_transfer(position->syscall);
	if (transfer) {
		// Pipes and sockets take so little in one piece.
		if (promised_size(thread, position, transfer) > (transfer->receives ? 1 : PIPE_BUF))
			return MF_HAZARD_SHORT_COUNT;
		return descriptor_is(thread, argument(position, 0), sockets) ? MF_HAZARD_EINTR : MF_HAZARD_NONE;
	}
	MF_EACH_IN(call, interruptible_calls)
		if (*call == position->syscall)
			return MF_HAZARD_EINTR;
	return mf_syscall_awaited_files(position->syscall) == MF_AWAITS_EPOLL_SET ? MF_HAZARD_EINTR : MF_HAZARD_NONE;
}

enum mf_hazard mf_harm_of_stop(const struct mf_proc_thread *thread, const struct mf_position *position)
{
	uint64_t result = position->registers.value[MF_CALL_RESULT];
	if (!position->has_result)
		return MF_HAZARD_NONE;
	if (-result == EINTR)
		return MF_HAZARD_EINTR;
	const struct transfer *transfer = find_transfer(position->left_syscall);
	if (!transfer || -result <= LARGEST_ERROR || result >= promised_size(thread, position, transfer))
		return MF_HAZARD_NONE;
	// Such a file takes what it has room for, and the program is ready for that.
	if (transfer->file != NO_ARGUMENT &&
	    read_fdinfo(thread, argument(position, transfer->file), "flags:") & O_NONBLOCK)
		return MF_HAZARD_NONE;
	return has_drained_source(thread, position) ? MF_HAZARD_NONE : MF_HAZARD_SHORT_COUNT;
}

bool mf_stop_is_unnoticed(const struct mf_proc_thread *thread, const struct mf_position *position, bool must_not_wake)
{
	char state = mf_proc_thread_state(thread);
	if (state == 'T')
		return true;
	if (must_not_wake || (state != 'S' && state != 'R')) // in state D it would not stop at all
		return false;
	if (mf_wait_is_hidden(position))
		return hazard_of_hidden_wait(thread) == MF_HAZARD_NONE;
	// It sleeps in no call, or in one that the freezer has interrupted already, and that the kernel has so
	// forgotten.
	if (MF_SYSCALL_REWIND && position->syscall == MF_NO_SYSCALL)
		return state == 'S';
	switch (mf_syscall_restart(position->syscall)) {
	case MF_RESTARTS:
		return true;
	case MF_RESTARTS_ON_PIPE:
		return descriptor_is(thread, argument(position, 0), pipes);
	default:
		return false;
	}
}
