// provenance.c: where a process runs or ran, and when we saw it.
#include "process/process.h"
#include "process/rank.h"
#include "target/host_name.h"

static const char *keep_name(struct mf_process *process, const char *name)
{
	return *name ? mf_pool_string(&process->program.strings, name) : NULL;
}

static void describe_live(struct mf_process *process, struct mf_provenance *ret)
{
	char *stat = mf_proc_read(process->target->thread_directory, "../stat", NULL);
	ret->ppid = (pid_t)mf_proc_stat_field(stat, MF_STAT_PARENT);
	ret->start_ticks = mf_proc_stat_field(stat, MF_STAT_START_TIME);
	free(stat);
	ret->time_ns = mf_clock(CLOCK_REALTIME);
	struct utsname names = mf_live_host_name(process->live);
	ret->host = keep_name(process, names.nodename);
}

static void describe_core(struct mf_process *process, struct mf_provenance *ret)
{
	ret->ppid = process->core->notes.parent;
	ret->time_ns = process->core->label.time_ns;
	ret->host = keep_name(process, process->core->label.host);
}

const struct mf_provenance *mf_process_provenance(struct mf_process *process)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_provenance *provenance = &process->provenance;
	struct mf_rank rank = mf_read_rank(&process->program, process->kind == MF_TARGET_LIVE ? process->live : NULL);
	*provenance = (struct mf_provenance){ .rank = rank.rank, .world_size = rank.world_size };
	if (process->kind == MF_TARGET_LIVE)
		describe_live(process, provenance);
	else if (process->kind == MF_TARGET_CORE)
		describe_core(process, provenance);
	mf_process_end_query(process, failures);
	return provenance;
}
