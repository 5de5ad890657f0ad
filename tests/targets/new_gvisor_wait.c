// Preloaded, makes waitid answer as newer versions of gVisor do: a stop's status is its event, without its signal.
#include <limits.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
	int result = (int)syscall(SYS_waitid, type, id, info, options, NULL);
	if (result == 0 && info->si_pid && info->si_code == CLD_TRAPPED)
		info->si_status >>= CHAR_BIT;
	return result;
}
