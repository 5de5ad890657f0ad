#include "profile/titles.h"

#include "common/labels.h"

#include <inttypes.h>

char *profile_title(const struct profile *profile)
{
	return process_info_title(&profile->processes.items[0], profile->processes.count - 1);
}

char *profile_origin(const struct profile *profile)
{
	char date[sizeof "-2147483648-12-31 23:59:59 " + NAME_MAX] = "";
	struct tm local;
	if (profile->date.tv_sec && localtime_r(&profile->date.tv_sec, &local))
		strftime(date, sizeof date, "%F %T %Z", &local);
	const char *host = profile->processes.items[0].host;
	if (!host)
		return alloc_copy(date);
	return alloc_format("host %s%s%s%s", host, profile->has_several_hosts ? " and others" : "", *date ? ", " : "",
			    date);
}

char *profile_summary(const struct profile *profile)
{
	const struct counts *total = &profile->stats.total;
	if (!(profile->rate > 0))
		return alloc_format("%" PRIu64 " samples", total->samples);
	char tasks[sizeof "; tasks seen 1.23e+100 times a second"] = "";
	if (profile->stats.task_looks && profile->stats.seconds > 0)
		snprintf(tasks, sizeof tasks, "; tasks seen %.3g times a second",
			 (double)profile->stats.task_looks / profile->stats.seconds);
	return alloc_format("%" PRIu64 " samples in %.1f s at %g Hz, mode %s; %" PRIu64 " with a gap, %" PRIu64
			    " dropped, %" PRIu64 " ticks missed; capture %s%s",
			    total->samples, profile->stats.seconds, profile->rate, label_mode(profile->mode),
			    total->troubles[TROUBLE_GAP], total->troubles[TROUBLE_DROPPED],
			    total->troubles[TROUBLE_MISSED], stats_capture(&profile->stats), tasks);
}

char *profile_process_name(const struct profile *profile, const struct process_info *process)
{
	if (!process->pid)
		return alloc_copy(process->command);
	return process->host && profile->has_several_hosts ?
		       alloc_format("process %d on %s", process->pid, process->host) :
		       alloc_format("process %d", process->pid);
}

char *profile_thread_name(const struct profile_thread *thread)
{
	if (!thread->tid)
		return alloc_copy(thread->name ? thread->name : "all threads");
	return alloc_format("thread %d (%s)", thread->tid, thread->name ? thread->name : "ended");
}

char *profile_thread_title(const struct profile *profile, const struct profile_thread *thread)
{
	char *name = profile_thread_name(thread);
	if (!profile->has_process_roots && profile->processes.count == 1)
		return name;
	char *process = profile_process_name(profile, &profile->processes.items[thread->process]);
	char *title = alloc_format("%s, %s", process, name);
	free(process);
	free(name);
	return title;
}

char *profile_function_title(const struct function *function)
{
	return function->category == CATEGORY_GAP ? alloc_format("<gap: %s>", function->name) :
						    alloc_copy(function->name);
}
