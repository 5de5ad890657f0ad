#include "arch/watchpoints.h"

#include <elf.h>
#include <errno.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

// The set starts with a word whose lowest byte is the number of watchpoints.
bool mf_keeps_debug_registers(pid_t tid)
{
	uint64_t summary;
	struct iovec start = { &summary, sizeof summary };
	if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_ARM_HW_WATCH, &start) != 0)
		return errno == ESRCH;
	return (uint8_t)summary != 0;
}
