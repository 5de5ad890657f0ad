#include "kernel/refusal.h"

#include "target/procfs.h"

#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>

#define OLDEST_KERNEL "6.1"
#define TYPES_PATH "/sys/kernel/btf/vmlinux"

// Older headers lack the last two.
enum { SYS_ADMIN_BIT = 21, PERFMON_BIT = 38, BPF_BIT = 39 };

static bool has_capabilities(void)
{
	struct mf_proc_status status;
	if (!mf_proc_read_status_of(getpid(), &status))
		return false;
	uint64_t held = status.effective_capabilities;
	return (held >> SYS_ADMIN_BIT | (held >> PERFMON_BIT & held >> BPF_BIT)) & 1;
}

struct mf_error *mf_explain_refusal(const char *action, int errno_value)
{
	struct utsname system = { 0 };
	uname(&system);
	if (errno_value == ENOMEM || errno_value == EMFILE || errno_value == ENFILE)
		return mf_error_new(MF_OS, "cannot %s: %s", action, strerror(errno_value));
	if (strverscmp(system.release, OLDEST_KERNEL) < 0)
		return mf_error_new(MF_UNSUPPORTED,
				    "the kernel's copy needs Linux " OLDEST_KERNEL " or later, and this is %s",
				    system.release);
	if (!has_capabilities())
		return mf_error_new(MF_DENIED, "the kernel's copy needs CAP_BPF and CAP_PERFMON: run as root, or give "
					       "the container both (docker run --cap-add BPF --cap-add PERFMON)");
	if (errno_value == EPERM)
		return mf_error_new(MF_DENIED,
				    "the kernel does not let us %s: capabilities from a user namespace do not count, "
				    "and seccomp or lockdown may forbid it; run as root on the host",
				    action);
	if (access(TYPES_PATH, R_OK) != 0)
		return mf_error_new(MF_UNSUPPORTED, "the kernel's copy needs " TYPES_PATH ": mount /sys, and use a "
						    "kernel that was built with CONFIG_DEBUG_INFO_BTF");
	return mf_error_new(MF_UNSUPPORTED, "Linux %s does not let us %s: %s", system.release, action,
			    strerror(errno_value));
}
