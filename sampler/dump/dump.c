#include "dump/dump.h"

#include "common/clock.h"
#include "common/setup.h"

#include <string.h>

static void identify(struct dump *dump)
{
	struct identity *identity = &dump->identity;
	const struct mf_provenance *provenance = mf_process_provenance(dump->process);
	*identity = (struct identity){ .pid = mf_process_pid(dump->process),
				       .ppid = provenance->ppid,
				       .host = provenance->host,
				       .start_ticks = provenance->start_ticks,
				       .rank = provenance->rank == MF_NO_RANK ? DUMP_NO_RANK : provenance->rank,
				       .world_size = provenance->world_size,
				       .time = (double)provenance->time_ns / NS_PER_SECOND,
				       .command = mf_process_command(dump->process) };
	for (const struct mf_runtime_info *runtime;
	     (runtime = mf_process_runtime(dump->process, identity->runtimes.count));)
		list_push(&identity->runtimes, runtime);
}

bool identity_runs_python(const struct identity *identity)
{
	EACH(runtime, &identity->runtimes)
		if (!(*runtime)->language)
			return true;
	return false;
}

struct mf_error *dump_read(struct dump *dump)
{
	sigset_t suspending;
	sigset_t previous;
	sigemptyset(&suspending);
	setup_add_suspend_signals(&suspending);
	sigprocmask(SIG_BLOCK, &suspending, &previous);
	const struct mf_sample *sample;
	mf_process_want(dump->process, dump->wants);
	value_options_tell(&dump->options->values, dump->process);
	struct mf_error *error = mf_process_dump(dump->process, dump->options->tid, &sample);
	sigprocmask(SIG_SETMASK, &previous, NULL);
	if (error)
		return error;
	dump->sample = sample;
	identify(dump);
	dump->directory = mf_process_directory(dump->process);
	for (size_t i = 0; i < sample->thread_count; i++)
		list_push(&dump->names, alloc_copy(mf_process_thread_name(dump->process, sample->threads[i]->tid)));
	dump_edit(dump);
	return NULL;
}

// Uses a new handle, since even a failed dump invalidates the handle's previous dump.
struct mf_error *dump_renew(struct dump *dump)
{
	struct dump next = { .options = dump->options, .wants = dump->wants };
	const struct options *options = dump->options;
	struct mf_error *error = options->core ?
					 mf_process_open_core(options->core, options->executable, options->sysroot,
							      options->shared.flags, &next.process) :
					 mf_process_reopen(dump->process, &next.process);
	if (!error && options->shared.debug)
		cli_print_log(next.process);
	if (!error)
		error = dump_read(&next);
	dump_free(error ? &next : dump);
	if (!error)
		*dump = next;
	return error;
}

void dump_free(struct dump *dump)
{
	EACH(name, &dump->names)
		free(*name);
	list_free(&dump->names);
	list_free(&dump->identity.runtimes);
	dump_free_edits(dump);
	sources_free(&dump->sources);
	saved_parts_free(dump->saved);
	mf_process_close(dump->process);
}

const struct mf_frame *dump_frame(const struct dump *dump, mf_site site)
{
	return dump->saved ? dump->saved->sites.items[site] : mf_process_frame(dump->process, site);
}

size_t dump_index_of(const struct dump *dump, const struct mf_thread *thread)
{
	size_t index = 0;
	while (dump->sample->threads[index] != thread)
		index++;
	return index;
}

static bool is_member(const struct dump *dump, const struct mf_thread *thread, const struct mf_cycle_member *member)
{
	return member->pid == dump->identity.pid && member->tid == thread->tid;
}

bool dump_is_stuck(const struct dump *dump, const struct mf_thread *thread)
{
	for (size_t i = 0; i < dump->sample->probable_deadlock_count; i++)
		for (size_t member = 0; member < dump->sample->probable_deadlocks[i]->count; member++)
			if (is_member(dump, thread, dump->sample->probable_deadlocks[i]->members[member]))
				return true;
	return thread->deadlocked;
}

size_t dump_index_of_member(const struct dump *dump, const struct mf_cycle_member *member)
{
	size_t index = 0;
	while (index < dump->sample->thread_count && !is_member(dump, dump->sample->threads[index], member))
		index++;
	return index;
}

const char *dump_source_line(struct dump *dump, const struct mf_frame *frame)
{
	if (!source_is_named(frame) || frame->line < 1)
		return NULL;
	const char *line = dump->saved ? saved_parts_line(dump->saved, frame->file, frame->line) :
					 source_line(sources_get(&dump->sources, dump->process, frame), frame->line);
	return line ? dump_edit_source(dump, line + strspn(line, " ")) : NULL;
}
