#include "target/affinity.h"

#include <fcntl.h>
#include <sched.h>

// If the target has a thread on every CPU, no move helps.
#define TIME_BETWEEN_LOOKS (20 * MF_MILLISECOND)

// On the whole machine, our own thread included; 0 if the count is not known.
static long count_runnable_threads(void)
{
	// Three averages come first, then "runnable/all".
	char *text = mf_proc_read(AT_FDCWD, "/proc/loadavg", NULL);
	const char *slash = text ? strchr(text, '/') : NULL;
	const char *field = slash ? memrchr(text, ' ', (size_t)(slash - text)) : NULL;
	long count = field ? strtol(field, NULL, 10) : 0;
	free(text);
	return count;
}

// With threads queueing, one of them would take the CPU that a stop leaves idle, and keep it.
static bool is_worth_moving(void)
{
	cpu_set_t allowed;
	int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
	return cpus > 1 && count_runnable_threads() - 1 <= cpus;
}

bool mf_affinity_look(struct mf_affinity *affinity, const struct mf_proc_thread *thread)
{
	uint64_t now = mf_now();
	if (now < affinity->next_look)
		return false;
	affinity->next_look = now + TIME_BETWEEN_LOOKS;
	affinity->wants_move = is_worth_moving() && mf_proc_thread_cpu(thread) == sched_getcpu();
	return affinity->wants_move;
}

void mf_affinity_move(struct mf_affinity *affinity)
{
	cpu_set_t allowed;
	int cpu = affinity->wants_move ? sched_getcpu() : -1;
	affinity->wants_move = false;
	if (cpu < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
		return;
	cpu_set_t others = allowed;
	CPU_CLR((size_t)cpu, &others);
	// We do not stay pinned, so that the scheduler can still find us a CPU that becomes idle.
	if (sched_setaffinity(0, sizeof others, &others) == 0)
		sched_setaffinity(0, sizeof allowed, &allowed);
}
