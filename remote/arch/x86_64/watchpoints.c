#include "arch/watchpoints.h"

#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#define FIRST_ADDRESS_REGISTER ((void *)offsetof(struct user, u_debugreg))
// Any address that is aligned for every size of watchpoint.
#define TRIAL_ADDRESS 0x10000L

bool mf_keeps_debug_registers(pid_t tid)
{
	// A failure gives -1.
	if (ptrace(PTRACE_PEEKUSER, tid, FIRST_ADDRESS_REGISTER, NULL) != 0)
		return true;
	if (ptrace(PTRACE_POKEUSER, tid, FIRST_ADDRESS_REGISTER, (void *)TRIAL_ADDRESS) != 0)
		return false;
	bool is_kept = ptrace(PTRACE_PEEKUSER, tid, FIRST_ADDRESS_REGISTER, NULL) == TRIAL_ADDRESS;
	ptrace(PTRACE_POKEUSER, tid, FIRST_ADDRESS_REGISTER, NULL);
	return is_kept;
}

// The CPU tells which of its registers was met.
bool mf_may_confuse_watchpoints(uint64_t address, uint64_t other)
{
	return false;
}

struct mf_span mf_find_last_access(uint64_t code, const struct mf_registers *registers)
{
	return (struct mf_span){ 0 };
}
