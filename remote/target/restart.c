// The kernel continues just four calls in this way, and leaves their arguments in the registers. So the call is the one
// whose arguments these could be.
#include "target/restart.h"

#include "arch/syscalls.h"

#include <linux/futex.h>
#include <poll.h>
#include <time.h>

#define CLOCK_IDS 16 // a negative id stands for a CPU clock
#define POLL_ENTRIES_CHECKED 64
#define MAX_POLL_ENTRIES (1U << 30) // the kernel's highest limit on descriptors

static bool is_timespec(struct mf_target *target, uint64_t address)
{
	struct timespec time;
	return mf_target_read(target, address, &time, sizeof time) && time.tv_sec >= 0 &&
	       (uint64_t)time.tv_nsec < MF_SECOND;
}

static bool fits_futex(struct mf_target *target, const struct mf_position *position)
{
	enum { WORD, OPERATION, EXPECTED, TIMEOUT };
	int operation = (int)mf_syscall_argument(position, OPERATION) & FUTEX_CMD_MASK;
	uint32_t value;
	return (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
	       mf_target_read(target, mf_syscall_argument(position, WORD), &value, sizeof value) &&
	       value == (uint32_t)mf_syscall_argument(position, EXPECTED) &&
	       is_timespec(target, mf_syscall_argument(position, TIMEOUT));
}

// The interrupted call has stored that no descriptor is ready.
static bool fits_poll(struct mf_target *target, const struct mf_position *position)
{
	enum { ENTRIES, COUNT, TIMEOUT };
	uint32_t count = (uint32_t)mf_syscall_argument(position, COUNT);
	uint64_t timeout = mf_syscall_argument(position, TIMEOUT);
	bool is_int = timeout <= UINT32_MAX || (int64_t)timeout == (int32_t)timeout;
	struct pollfd entries[POLL_ENTRIES_CHECKED];
	size_t checked = MF_MIN(count, POLL_ENTRIES_CHECKED);
	if (!timeout || !is_int || count > MAX_POLL_ENTRIES ||
	    (checked &&
	     !mf_target_read(target, mf_syscall_argument(position, ENTRIES), entries, checked * sizeof *entries)))
		return false;
	bool awaits_events = !count;
	for (size_t i = 0; i < checked; i++) {
		if (entries[i].revents)
			return false;
		awaits_events |= entries[i].events != 0;
	}
	return awaits_events;
}

// The two arguments that both calls for sleeping end with: how long, and where to store what is left.
static bool has_sleep_times(struct mf_target *target, const struct mf_position *position, size_t first)
{
	uint64_t remainder = mf_syscall_argument(position, first + 1);
	return is_timespec(target, mf_syscall_argument(position, first)) &&
	       (!remainder || is_timespec(target, remainder));
}

static bool fits_nanosleep(struct mf_target *target, const struct mf_position *position)
{
	return has_sleep_times(target, position, 0);
}

// A sleep until a given time starts afresh instead.
static bool fits_clock_nanosleep(struct mf_target *target, const struct mf_position *position)
{
	enum { CLOCK, FLAGS, TIMES };
	uint64_t clock = mf_syscall_argument(position, CLOCK);
	bool is_cpu_clock = (int32_t)clock < 0 && (clock <= UINT32_MAX || (int64_t)clock == (int32_t)clock);
	return (clock < CLOCK_IDS || is_cpu_clock) && !(int)mf_syscall_argument(position, FLAGS) &&
	       has_sleep_times(target, position, TIMES);
}

static const struct {
	long number;
	bool (*fits)(struct mf_target *target, const struct mf_position *position);
} continued_calls[] = {
	{ SYS_futex, fits_futex },
	{ MF_SYS_POLL, fits_poll },
	{ SYS_nanosleep, fits_nanosleep },
	{ SYS_clock_nanosleep, fits_clock_nanosleep },
};

// Only where the C library passes the number as a constant.
static long call_in_code(struct mf_target *target, const struct mf_position *position)
{
	unsigned char code[MF_SYSCALL_CODE_SIZE];
	return mf_target_read(target, position->registers.value[MF_PC] - sizeof code, code, sizeof code) ?
		       mf_syscall_made_at(code) :
		       MF_NO_SYSCALL;
}

long mf_syscall_before_restart(struct mf_target *target, const struct mf_position *position)
{
	if (position->syscall != SYS_restart_syscall)
		return position->syscall;
	long named = call_in_code(target, position);
	MF_EACH_IN(call, continued_calls)
		if (call->number == named)
			return named;
	// A futex's arguments confirm each other, and the memory around its word can pass for the others'.
	if (fits_futex(target, position))
		return SYS_futex;
	long fitting = SYS_restart_syscall;
	size_t count = 0;
	MF_EACH_IN(call, continued_calls) {
		if (call->number != MF_ABSENT_SYSCALL && call->fits(target, position)) {
			fitting = call->number;
			count++;
		}
	}
	return count == 1 ? fitting : SYS_restart_syscall;
}
