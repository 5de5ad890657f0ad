#include "target/denial.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/stat.h>

#define EFFECTIVE_ID 1

enum yama_scope { YAMA_OFF, YAMA_DESCENDANTS, YAMA_ADMIN_ONLY, YAMA_NOBODY };

#define DENIED(facts, format, ...) \
	mf_error_new(MF_DENIED, "cannot trace process %d: " format, (facts)->theirs.tgid, ##__VA_ARGS__)

static bool same_owner(const struct mf_access_facts *facts)
{
	for (int i = 0; i < MF_ID_KINDS; i++)
		if (facts->theirs.uid[i] != facts->ours.uid[0] || facts->theirs.gid[i] != facts->ours.gid[0])
			return false;
	return true;
}

// The reasons that CAP_SYS_PTRACE would have overridden. NULL if none applies.
static struct mf_error *without_capability(const struct mf_access_facts *facts)
{
	if (facts->ours.uid[EFFECTIVE_ID] == 0)
		return DENIED(facts, "we are root but lack the capability CAP_SYS_PTRACE; "
				     "in a container, add it (docker: --cap-add SYS_PTRACE)");
	if (facts->yama_scope == YAMA_ADMIN_ONLY)
		return DENIED(facts, "Yama lets only CAP_SYS_PTRACE attach (kernel.yama.ptrace_scope is 2); use sudo");
	if (!same_owner(facts))
		return DENIED(facts,
			      "it belongs to another user or group (uid %u, gid %u); run as that user, or use sudo",
			      facts->theirs.uid[EFFECTIVE_ID], facts->theirs.gid[EFFECTIVE_ID]);
	if (facts->theirs.permitted_capabilities & ~facts->ours.effective_capabilities)
		return DENIED(facts, "it holds capabilities that we lack, so we need CAP_SYS_PTRACE; use sudo");
	if (!facts->dumpable)
		return DENIED(facts, "it is marked not dumpable, so we need the capability CAP_SYS_PTRACE; use sudo");
	if (facts->yama_scope == YAMA_DESCENDANTS)
		return DENIED(facts, "Yama lets a process trace only its descendants (kernel.yama.ptrace_scope is 1); "
				     "use sudo, or set that sysctl to 0");
	return NULL;
}

struct mf_error *mf_denial_from_facts(const struct mf_access_facts *facts)
{
	if (facts->yama_scope == YAMA_NOBODY)
		return DENIED(facts, "Yama forbids all tracing (kernel.yama.ptrace_scope is 3); "
				     "only a reboot with a lower value lifts that");
	struct mf_error *error = NULL;
	if (!(facts->ours.effective_capabilities >> CAP_SYS_PTRACE & 1))
		error = without_capability(facts);
	return error ? error :
		       DENIED(facts, "a security policy (seccomp, SELinux, AppArmor or a user namespace) forbids it; "
				     "allow ptrace and process_vm_readv, or run from outside the sandbox");
}

struct mf_error *mf_denial_explain(const struct mf_proc_status *theirs)
{
	struct mf_access_facts facts = { .theirs = *theirs };
	if (!mf_proc_read_status(AT_FDCWD, "/proc/thread-self/status", &facts.ours))
		return mf_error_os(errno, "read /proc/thread-self/status");

	char *scope = mf_proc_read(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", NULL);
	facts.yama_scope = scope ? (int)strtol(scope, NULL, 10) : YAMA_OFF;
	free(scope);

	// The kernel makes root the owner of the /proc files of a process that is not dumpable.
	struct stat memory;
	facts.dumpable = stat(mf_process_path(theirs->tgid, "mem").text, &memory) != 0 ||
			 memory.st_uid == theirs->uid[EFFECTIVE_ID];
	return mf_denial_from_facts(&facts);
}
