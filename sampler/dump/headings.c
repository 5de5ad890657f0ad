#include "dump/headings.h"

#include "common/clock.h"
#include "common/colours.h"
#include "common/text.h"
#include "dump/json_words.h"

#include <inttypes.h>
#include <time.h>

#define MIN_SHARED_NAME 3
#define MAX_TID_RANGES 5
#define MAX_DESCRIPTOR_LINES 4

void heading_print_name(FILE *stream, char *const *names, const struct group *group)
{
	enum { UTF8_TAG = 0xc0, UTF8_CONTINUATION = 0x80 };
	char *shared = alloc_copy(names[group->members.items[0]]);
	if (!shared)
		return;
	bool all_same = true;
	EACH(member, &group->members) {
		const char *name = names[*member];
		size_t length = 0;
		while (name && shared[length] && shared[length] == name[length])
			length++;
		all_same &= name && shared[length] == name[length];
		while (length && (shared[length] & UTF8_TAG) == UTF8_CONTINUATION)
			length--;
		shared[length] = '\0';
	}
	if (all_same || strlen(shared) >= MIN_SHARED_NAME) {
		fputs(" \"", stream);
		text_print(stream, shared);
		fputs(all_same ? "\"" : "*\"", stream);
	}
	free(shared);
}

void heading_print_deadlock(FILE *stream, const struct dump *dump, const struct mf_deadlock *deadlock)
{
	colour_start(stream, dump->options->coloured, COLOUR_ALARM);
	if (deadlock->count == 1)
		fputs("Deadlock: a thread waits for itself", stream);
	else
		fprintf(stream, "Deadlock: %zu threads wait for each other", deadlock->count);
	colour_end(stream, dump->options->coloured);
	for (size_t i = 0; i < deadlock->count; i++) {
		const struct mf_thread *thread = deadlock->threads[i];
		size_t index = dump_index_of(dump, thread);
		fprintf(stream, "\n  thread %d", thread->tid);
		heading_print_name(stream, dump->names.items, &(struct group){ { &index, 1, 1 } });
		fputs(thread->gil == MF_GIL_HELD ? " holds the GIL and " : " ", stream);
		text_print(stream, thread->wait->text);
	}
	fputc('\n', stream);
}

void heading_print_command(FILE *stream, const struct identity *identity)
{
	for (const char *const *word = identity->command; *word; word++) {
		fputc(' ', stream);
		text_print(stream, *word);
	}
}

// "Process 4121: python3 serve.py  (CPython 3.12.4)", with no newline.
static void print_identity(FILE *stream, const struct identity *identity)
{
	fprintf(stream, "Process %d:", identity->pid);
	heading_print_command(stream, identity);
	EACH(runtime, &identity->runtimes) {
		fputs("  (", stream);
		text_print(stream, (*runtime)->title);
		fputc(' ', stream);
		text_print(stream, (*runtime)->version);
		fputc(')', stream);
	}
}

// "  rank 3 of 8, on node17". What is known of the past also gets its host and time.
static void print_provenance(FILE *stream, const struct identity *identity, bool is_past)
{
	const char *separator = "  ";
	bool has_rank = identity->rank != DUMP_NO_RANK;
	if (has_rank) {
		fprintf(stream, "%srank %d", separator, identity->rank);
		if (identity->world_size)
			fprintf(stream, " of %d", identity->world_size);
		separator = ", ";
	}
	if (identity->host && (has_rank || is_past)) {
		fprintf(stream, "%son ", separator);
		text_print(stream, identity->host);
		separator = ", ";
	}
	struct tm parts;
	char text[sizeof "2026-12-31 23:59:59"];
	if (is_past && identity->time > 0 && gmtime_r(&(time_t){ (time_t)identity->time }, &parts) &&
	    strftime(text, sizeof text, "%F %T", &parts))
		fprintf(stream, "%sat %s UTC", separator, text);
}

void heading_print_probable_deadlock(FILE *stream, const struct mf_probable_deadlock *cycle, bool coloured)
{
	bool spans_processes = false;
	for (size_t i = 1; i < cycle->count; i++)
		spans_processes |= cycle->members[i]->pid != cycle->members[0]->pid;
	colour_start(stream, coloured, COLOUR_ALARM);
	if (cycle->count == 1)
		fputs("Probable deadlock: no other thread can end this wait", stream);
	else
		fprintf(stream, "Probable deadlock: %zu threads wait for each other", cycle->count);
	colour_end(stream, coloured);
	for (size_t i = 0; i < cycle->count; i++) {
		const struct mf_cycle_member *member = cycle->members[i];
		fprintf(stream, "\n  thread %d", member->tid);
		if (spans_processes)
			fprintf(stream, " of process %d", member->pid);
		fputc(' ', stream);
		text_print(stream, member->text);
	}
	fputc('\n', stream);
}

void heading_print_process(FILE *stream, const struct dump *dump)
{
	colour_start(stream, dump->options->coloured, COLOUR_BOLD);
	print_identity(stream, &dump->identity);
	print_provenance(stream, &dump->identity, !dump->process || dump->options->core);
	colour_end(stream, dump->options->coloured);
	fputs(dump->sample->collecting ? "\nA garbage collection is in progress.\n" : "\n", stream);
	if (dump->sample->abort_message) {
		fputs("Abort message: ", stream);
		text_print(stream, dump->sample->abort_message);
		fputc('\n', stream);
	}
	for (size_t i = 0; i < dump->sample->deadlock_count; i++) {
		fputc('\n', stream);
		heading_print_deadlock(stream, dump, dump->sample->deadlocks[i]);
	}
	for (size_t i = 0; i < dump->sample->probable_deadlock_count; i++) {
		fputc('\n', stream);
		heading_print_probable_deadlock(stream, dump->sample->probable_deadlocks[i], dump->options->coloured);
	}
}

static void print_tids(FILE *stream, const struct mf_thread *const *threads, const struct group *group)
{
	const size_t *members = group->members.items;
	size_t ranges = 0;
	for (size_t first = 0, last; first < group->members.count; first = last + 1) {
		if (++ranges > MAX_TID_RANGES) {
			fputs(", ...", stream);
			return;
		}
		last = first;
		while (last + 1 < group->members.count &&
		       threads[members[last + 1]]->tid == threads[members[last]]->tid + 1)
			last++;
		fprintf(stream, "%s%d", first ? ", " : "", threads[members[first]]->tid);
		if (last > first)
			fprintf(stream, "-%d", threads[members[last]]->tid);
	}
}

void heading_print_state(FILE *stream, const struct mf_thread *thread)
{
	char name[VIEW_SIGNAL_NAME_SIZE];
	if (thread->signal)
		fprintf(stream, "got %s", view_signal_name(thread->signal, name));
	else
		fputs(thread->frozen ? "frozen" : view_state_name(thread->state), stream);
	if (thread->has_fault_address)
		fprintf(stream, " at address 0x%" PRIx64, thread->fault_address);
	if (thread->syscall) {
		fputs(" in ", stream);
		text_print(stream, thread->syscall);
	}
	fputs(thread->uninterruptible && !thread->frozen ? " (uninterruptible, state D)" : "", stream);
	fputs(thread->gil == MF_GIL_HELD ? ", holds the GIL" : "", stream);
	if (thread->wait) {
		fputs(", ", stream);
		text_print(stream, thread->wait->text);
	}
}

static void print_descriptors(FILE *stream, const struct mf_wait *wait)
{
	for (size_t i = 0; wait->descriptor_count > 1 && i < wait->descriptors_listed && i < MAX_DESCRIPTOR_LINES;
	     i++) {
		fputs("    ", stream);
		text_print(stream, wait->descriptors[i]->text);
		fputs(i + 1 == MAX_DESCRIPTOR_LINES && i + 1 < wait->descriptor_count ? "; ...\n" : "\n", stream);
	}
}

static bool wait_for_different_things(const struct mf_thread *const *threads, const struct group *group)
{
	const struct mf_wait *first = threads[group->members.items[0]]->wait;
	EACH(member, &group->members)
		if (first &&
		    (strcmp(threads[*member]->wait->text, first->text) != 0 ||
		     (first->descriptor_count > 1 && threads[*member]->wait->descriptors != first->descriptors)))
			return true;
	return false;
}

// The shortest time among the members, rounded down, in the largest unit of which it has two.
static void print_idle_time(FILE *stream, const struct mf_thread *const *threads, const struct group *group)
{
	static const struct {
		uint64_t seconds;
		const char *name;
	} units[] = { { 86400, "days" }, { 3600, "h" }, { 60, "min" }, { 1, "s" } };
	uint64_t shortest = UINT64_MAX;
	EACH(member, &group->members)
		shortest = threads[*member]->idle_ns < shortest ? threads[*member]->idle_ns : shortest;
	for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
		uint64_t count = shortest / (uint64_t)NS_PER_SECOND / units[i].seconds;
		if (count >= 2) {
			fprintf(stream, "; %s for %" PRIu64 " %s",
				group->members.count == 1 ? "has not run" : "none has run", count, units[i].name);
			return;
		}
	}
}

void heading_print_threads(FILE *stream, const struct dump *dump, const struct group *group)
{
	const struct mf_thread *const *threads = dump->sample->threads;
	const struct mf_thread *first = threads[group->members.items[0]];
	colour_start(stream, dump->options->coloured, dump_is_stuck(dump, first) ? COLOUR_ALARM : COLOUR_BOLD);
	if (group->members.count == 1) {
		fprintf(stream, "Thread %d", first->tid);
	} else {
		fprintf(stream, "%zu threads (", group->members.count);
		print_tids(stream, threads, group);
		fputc(')', stream);
	}
	heading_print_name(stream, dump->names.items, group);
	colour_end(stream, dump->options->coloured);
	fputs(": ", stream);
	struct mf_thread shared = *first;
	shared.wait = wait_for_different_things(threads, group) ? NULL : first->wait;
	heading_print_state(stream, &shared);
	if (shared.wait != first->wait) {
		fputs("; the first ", stream);
		text_print(stream, first->wait->text);
	}
	print_idle_time(stream, threads, group);
	fputc('\n', stream);
	if (first->wait)
		print_descriptors(stream, first->wait);
}
