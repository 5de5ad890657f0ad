#include "target/host_name.h"

#include "base/quiet_thread.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

struct visit {
	int uts_namespace;
	struct utsname *names;
};

static void *read_names_inside(void *arg)
{
	struct visit *visit = arg;
	if (setns(visit->uts_namespace, CLONE_NEWUTS) == 0)
		uname(visit->names);
	return NULL;
}

// The kernel tells a namespace's name only to its members. A thread of our own joins, and ends there.
static void pay_visit(struct visit *visit)
{
	pthread_t thread;
	if (mf_start_quiet_thread(&thread, NULL, read_names_inside, visit) == 0)
		pthread_join(thread, NULL);
}

static bool is_foreign(int uts_namespace)
{
	struct stat theirs;
	struct stat ours;
	return fstat(uts_namespace, &theirs) == 0 && stat("/proc/self/ns/uts", &ours) == 0 &&
	       theirs.st_ino != ours.st_ino;
}

struct utsname mf_live_host_name(const struct mf_live *live)
{
	struct utsname names = { 0 };
	uname(&names);
	int uts_namespace = live->namespaced ? -1 : mf_live_open_thread_file(live, live->reader, "ns/uts", O_RDONLY);
	if (uts_namespace < 0)
		return names;
	if (is_foreign(uts_namespace))
		pay_visit(&(struct visit){ uts_namespace, &names });
	close(uts_namespace);
	return names;
}
