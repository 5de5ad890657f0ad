#include "target/x86_64_syscalls.h"

#include "base/util.h"

#include <errno.h>

// What the kernel leaves in rax, negated, while it means to restart a call: ERESTARTSYS to
// ERESTART_RESTARTBLOCK.
#define FIRST_RESTART_CODE 512
#define LAST_RESTART_CODE 516

struct syscall {
	const char *name;
	enum mf_restart restart;
};

// clang-format off
#define CALL(name) [SYS_##name] = { #name, MF_MAY_BE_DISTURBED }
#define RESTARTS(name) [SYS_##name] = { #name, MF_RESTARTS }
#define RESTARTS_ON_PIPE(name) [SYS_##name] = { #name, MF_RESTARTS_ON_PIPE }

static const struct syscall syscalls[] = {
	RESTARTS(poll), RESTARTS(ppoll), RESTARTS(select), RESTARTS(pselect6), RESTARTS(nanosleep),
	RESTARTS(clock_nanosleep), RESTARTS(futex), RESTARTS(pause), RESTARTS(wait4), RESTARTS(waitid),
	RESTARTS(rt_sigsuspend), RESTARTS(restart_syscall), RESTARTS(flock),
	RESTARTS_ON_PIPE(read), RESTARTS_ON_PIPE(readv),
	CALL(write), CALL(writev), CALL(pread64), CALL(pwrite64), CALL(preadv), CALL(pwritev),
	CALL(preadv2), CALL(pwritev2), CALL(open), CALL(openat), CALL(openat2), CALL(creat), CALL(close),
	CALL(stat), CALL(fstat), CALL(lstat), CALL(newfstatat), CALL(statx), CALL(statfs), CALL(access),
	CALL(faccessat), CALL(readlink), CALL(getdents64), CALL(mkdir), CALL(rmdir), CALL(unlink),
	CALL(unlinkat), CALL(rename), CALL(renameat), CALL(truncate), CALL(ftruncate), CALL(fallocate),
	CALL(fsync), CALL(fdatasync), CALL(sync), CALL(syncfs), CALL(sync_file_range), CALL(msync),
	CALL(fcntl), CALL(ioctl), CALL(sendfile), CALL(splice), CALL(tee), CALL(vmsplice),
	CALL(copy_file_range), CALL(connect), CALL(accept), CALL(accept4), CALL(sendto), CALL(sendmsg),
	CALL(sendmmsg), CALL(recvfrom), CALL(recvmsg), CALL(recvmmsg), CALL(epoll_wait), CALL(epoll_pwait),
	CALL(epoll_pwait2), CALL(rt_sigtimedwait), CALL(semop), CALL(semtimedop), CALL(msgsnd),
	CALL(msgrcv), CALL(mq_timedsend), CALL(mq_timedreceive), CALL(io_getevents), CALL(io_pgetevents),
	CALL(io_submit), CALL(io_uring_enter), CALL(clone), CALL(clone3), CALL(fork), CALL(vfork),
	CALL(execve), CALL(exit), CALL(exit_group), CALL(mmap), CALL(munmap), CALL(mremap), CALL(mprotect),
	CALL(madvise), CALL(mlock), CALL(brk), CALL(kill), CALL(tgkill), CALL(sched_yield),
	CALL(getrandom), CALL(mount), CALL(umount2),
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

void mf_position_set_syscall(struct mf_position *position, long number)
{
	uint64_t result = position->registers.value[MF_RAX];
	uint64_t error = -result;
	bool in_syscall = number >= 0;
	bool was_waiting = error == EINTR || (error >= FIRST_RESTART_CODE && error <= LAST_RESTART_CODE);
	bool wrote_less = (number == SYS_write || number == SYS_sendto) && result < position->registers.value[MF_RDX];
	position->syscall = in_syscall && was_waiting ? number : MF_NO_SYSCALL;
	position->leaves_syscall = in_syscall;
	position->left_syscall = number;
	position->cut_short = in_syscall && (error == EINTR || wrote_less);
}

void mf_position_from_user_regs(const struct user_regs_struct *user, struct mf_position *ret)
{
	*ret = (struct mf_position){
		.registers.value = { user->rax, user->rdx, user->rcx, user->rbx, user->rsi, user->rdi, user->rbp,
				     user->rsp, user->r8, user->r9, user->r10, user->r11, user->r12, user->r13,
				     user->r14, user->r15, user->rip },
		.registers.known = MF_ALL_REGISTERS,
		.thread_pointer = user->fs_base,
	};
	mf_position_set_syscall(ret, (long)user->orig_rax);
}

long mf_syscall_before_restart(struct mf_target *target, const struct mf_position *position)
{
	enum { LOAD_EAX = 0xb8, SYSCALL_LENGTH = 2 };
	unsigned char load[1 + sizeof(int32_t)];
	if (position->syscall == SYS_restart_syscall &&
	    mf_target_read(target, position->registers.value[MF_RIP] - SYSCALL_LENGTH - sizeof load, load,
			   sizeof load) &&
	    load[0] == LOAD_EAX && mf_syscall_restart(mf_load_int32(load + 1)) == MF_RESTARTS)
		return mf_load_int32(load + 1);
	return position->syscall;
}
