#include "arch/watchpoints.h"

#include "arch/aarch64/accesses.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

// The CPU tells only an address, which may be any that the instruction uses. So GDB takes the first watchpoint that is
// less than this far above it.
#define GDBS_TOLERANCE 16

// The set starts with a word whose lowest byte is the number of watchpoints.
bool mf_keeps_debug_registers(pid_t tid)
{
	uint64_t summary;
	struct iovec start = { &summary, sizeof summary };
	if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_ARM_HW_WATCH, &start) != 0)
		return errno == ESRCH;
	return (uint8_t)summary != 0;
}

bool mf_may_confuse_watchpoints(uint64_t address, uint64_t other)
{
	return address != other && (address - other < GDBS_TOLERANCE || other - address < GDBS_TOLERANCE);
}

// The CPU stops before the access, but a debugger steps over that instruction before it reports the stop.
struct mf_span mf_find_last_access(uint64_t code, const struct mf_registers *registers)
{
	return mf_memory_accessed_by((uint32_t)(code >> sizeof(uint32_t) * CHAR_BIT), registers, true);
}
