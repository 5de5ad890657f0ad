#include "arch/syscalls.h"

#include "base/util.h"

struct syscall {
	const char *name;
	enum mf_restart restart;
};

// clang-format off
#define CALL(name) [SYS_##name] = { #name, MF_MAY_BE_DISTURBED }
#define RESTARTS(name) [SYS_##name] = { #name, MF_RESTARTS }
#define RESTARTS_ON_PIPE(name) [SYS_##name] = { #name, MF_RESTARTS_ON_PIPE }

static const struct syscall syscalls[] = {
	RESTARTS(ppoll), RESTARTS(pselect6), RESTARTS(nanosleep), RESTARTS(clock_nanosleep), RESTARTS(futex),
	RESTARTS(wait4), RESTARTS(waitid), RESTARTS(rt_sigsuspend), RESTARTS(restart_syscall), RESTARTS(flock),
	RESTARTS_ON_PIPE(read), RESTARTS_ON_PIPE(readv),
	CALL(write), CALL(writev), CALL(pread64), CALL(pwrite64), CALL(preadv), CALL(pwritev),
	CALL(preadv2), CALL(pwritev2), CALL(openat), CALL(openat2), CALL(close),
	CALL(fstat), CALL(newfstatat), CALL(statx), CALL(statfs), CALL(faccessat), CALL(readlinkat), CALL(getdents64),
	CALL(mkdirat), CALL(unlinkat), CALL(renameat), CALL(truncate), CALL(ftruncate), CALL(fallocate),
	CALL(fsync), CALL(fdatasync), CALL(sync), CALL(syncfs), CALL(sync_file_range), CALL(msync),
	CALL(fcntl), CALL(ioctl), CALL(sendfile), CALL(splice), CALL(tee), CALL(vmsplice),
	CALL(copy_file_range), CALL(connect), CALL(accept), CALL(accept4), CALL(sendto), CALL(sendmsg),
	CALL(sendmmsg), CALL(recvfrom), CALL(recvmsg), CALL(recvmmsg), CALL(epoll_pwait),
	CALL(epoll_pwait2), CALL(rt_sigtimedwait), CALL(semop), CALL(semtimedop), CALL(msgsnd),
	CALL(msgrcv), CALL(mq_timedsend), CALL(mq_timedreceive), CALL(io_getevents), CALL(io_pgetevents),
	CALL(io_submit), CALL(io_uring_enter), CALL(clone), CALL(clone3),
	CALL(execve), CALL(exit), CALL(exit_group), CALL(mmap), CALL(munmap), CALL(mremap), CALL(mprotect),
	CALL(madvise), CALL(mlock), CALL(brk), CALL(kill), CALL(tgkill), CALL(sched_yield),
	CALL(getrandom), CALL(mount), CALL(umount2),
	MF_OWN_SYSCALLS(CALL, RESTARTS)
};
// clang-format on

// clang-format off
static const short calls_on_first_argument[] = {
	SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev,
	SYS_pwritev2, SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_accept,
	SYS_accept4, SYS_connect, SYS_flock, SYS_fcntl, SYS_ioctl, SYS_fsync, SYS_fdatasync, SYS_sendfile, SYS_splice,
	SYS_getdents64, SYS_ftruncate, SYS_fallocate,
};
// clang-format on

static struct syscall describe(long number)
{
	return number >= 0 && (size_t)number < MF_COUNT(syscalls) ? syscalls[number] : (struct syscall){ 0 };
}

const char *mf_syscall_name(long number)
{
	return describe(number).name;
}

enum mf_restart mf_syscall_restart(long number)
{
	return describe(number).restart;
}

enum mf_awaited_files mf_syscall_awaited_files(long number)
{
	if (number == MF_SYS_POLL || number == SYS_ppoll)
		return MF_AWAITS_POLL_ARRAY;
	if (number == MF_SYS_SELECT || number == SYS_pselect6)
		return MF_AWAITS_SELECT_SETS;
	if (number == MF_SYS_EPOLL_WAIT || number == SYS_epoll_pwait || number == SYS_epoll_pwait2)
		return MF_AWAITS_EPOLL_SET;
	MF_EACH_IN(call, calls_on_first_argument)
		if (number == *call)
			return MF_AWAITS_FIRST_ARGUMENT;
	return MF_AWAITS_NO_FILE;
}

bool mf_syscall_polls_for_ever(const struct mf_position *position, long number)
{
	enum { POLL_TIMEOUT = 2, SELECT_TIMEOUT = 4 };
	if (number == MF_SYS_POLL)
		return (int)mf_syscall_argument(position, POLL_TIMEOUT) < 0;
	if (number == SYS_ppoll)
		return !mf_syscall_argument(position, POLL_TIMEOUT);
	return (number == MF_SYS_SELECT || number == SYS_pselect6) && !mf_syscall_argument(position, SELECT_TIMEOUT);
}

bool mf_syscall_opens_path(long number, size_t *path_argument)
{
	*path_argument = number == SYS_openat || number == SYS_openat2;
	return *path_argument || number == MF_SYS_OPEN || number == MF_SYS_CREAT;
}
