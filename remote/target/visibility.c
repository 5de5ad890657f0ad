#include "target/visibility.h"

#include "target/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct mf_error *foreign_proc(void)
{
	return mf_error_new(MF_UNSUPPORTED, "/proc is that of another pid namespace, where ids mean other processes; "
					    "mount our own (unshare --mount --mount-proc COMMAND)");
}

struct mf_error *mf_require_proc(void)
{
	char id[1];
	if (readlink("/proc/self", id, sizeof id) >= 0 || errno != ENOENT)
		return NULL;
	// Every /proc has the link, even where it leads nowhere.
	struct stat link;
	if (lstat("/proc/self", &link) == 0)
		return foreign_proc();
	return mf_error_new(MF_UNSUPPORTED, "/proc is not mounted, and we need it (mount -t proc proc /proc)");
}

struct mf_error *mf_require_own_proc(void)
{
	struct mf_proc_status ours;
	if (!mf_proc_read_status(AT_FDCWD, "/proc/self/status", &ours))
		return mf_require_proc();
	return ours.namespaced || ours.tgid != getpid() ? foreign_proc() : NULL;
}

struct mf_error *mf_process_is_hidden(pid_t pid)
{
	return mf_error_new(MF_DENIED,
			    "process %d exists, but /proc hides it from us, as the mount option hidepid does; use sudo",
			    pid);
}

static bool exists(pid_t pid)
{
	return pid > 0 && (getpgid(pid) >= 0 || errno != ESRCH);
}

struct mf_error *mf_explain_absence(pid_t pid, int errno_value)
{
	if (errno_value != ENOENT && errno_value != ESRCH && errno_value != EPERM)
		return mf_error_new(errno_value == EACCES ? MF_DENIED : MF_OS, "cannot read /proc/%d: %s", pid,
				    strerror(errno_value));
	// The process may have begun since the first look, or may end before the second.
	struct mf_proc_status status;
	if (exists(pid) && !mf_proc_read_status_of(pid, &status) && exists(pid))
		return mf_process_is_hidden(pid);
	return mf_error_new(MF_GONE, "no such process: %d", pid);
}
