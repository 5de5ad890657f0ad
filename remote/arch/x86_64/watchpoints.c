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
