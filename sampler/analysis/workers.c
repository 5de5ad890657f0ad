#include "analysis/workers.h"

#include <math.h>
#include <string.h>

#define LEAST_USE 0.02 // of its time; below this a process is idle

// A worker that gets no requests is still a worker. A master only supervises.
static bool is_worker(const struct process_load *load)
{
	double waiting_for_work = load->idle[IDLE_ACCEPTING] + load->idle[IDLE_EVENT_LOOP] + load->idle[IDLE_POOL];
	return load->busy + (load->idle[IDLE_SUPERVISING] > 0 ? 0 : waiting_for_work) > LEAST_USE * load->watched;
}

static bool has_any_thread(const struct process_load *load)
{
	double seconds = load->busy + load->holding_gil;
	for (size_t i = 0; i < IDLENESSES; i++)
		seconds += load->idle[i];
	return seconds > 0;
}

struct workers workers_count(const struct findings *findings)
{
	struct workers workers = { .are_alike = true, .length = findings_length(findings) };
	const char *command = NULL;
	EACH(entry, &findings->processes) {
		const struct process_load *load = *entry;
		if (!(load->watched > 0) || (findings->lacks_some_threads && !has_any_thread(load)))
			continue;
		if (findings->processes.count > 1 && !is_worker(load)) {
			workers.idle_processes++;
			continue;
		}
		workers.count++;
		workers.are_alike &= !command || strcmp(command, load->info.command) == 0;
		command = load->info.command;
		workers.sum.watched += load->watched;
		workers.sum.busy += load->busy;
		workers.sum.holding_gil += load->holding_gil;
		workers.sum.waiting_for_gil += load->waiting_for_gil;
		for (size_t i = 0; i < IDLENESSES; i++)
			workers.sum.idle[i] += load->idle[i];
		workers.most_holding_gil = fmax(workers.most_holding_gil, load->holding_gil / load->watched);
	}
	return workers;
}
