#include "common/cli.h"
#include "common/labels.h"
#include "common/text.h"
#include "dump/views.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CYCLE_LENGTH 64
// Shorter repeats are easier to read as they are.
#define MIN_FOLDED_REPEATS 3
#define MIN_FOLDED_FRAMES 8
#define MIN_SHARED_NAME 3

struct group {
	const struct mf_thread **threads;
	size_t count;
};

static bool look_alike(const struct mf_thread *a, const struct mf_thread *b)
{
	return a->state == b->state && a->gil == b->gil && a->signal == b->signal && a->depth == b->depth &&
	       strcmp(a->syscall ? a->syscall : "", b->syscall ? b->syscall : "") == 0 &&
	       (!a->depth || memcmp(a->sites, b->sites, a->depth * sizeof *a->sites) == 0);
}

static void print_tids(FILE *stream, struct group group)
{
	for (size_t first = 0, last; first < group.count; first = last + 1) {
		last = first;
		while (last + 1 < group.count && group.threads[last + 1]->tid == group.threads[last]->tid + 1)
			last++;
		fprintf(stream, "%s%d", first ? ", " : "", group.threads[first]->tid);
		if (last > first)
			fprintf(stream, "-%d", group.threads[last]->tid);
	}
}

// Their name, or what their names start with and a star.
static void print_name(FILE *stream, struct mf_process *process, struct group group)
{
	enum { UTF8_TAG = 0xc0, UTF8_CONTINUATION = 0x80 };
	const char *first = mf_process_thread_name(process, group.threads[0]->tid);
	if (!first)
		return;
	char *shared = cli_need(strdup(first));
	bool all_same = true;
	for (size_t i = 1; i < group.count; i++) {
		const char *name = mf_process_thread_name(process, group.threads[i]->tid);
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

static void print_heading(FILE *stream, struct mf_process *process, struct group group)
{
	const struct mf_thread *thread = group.threads[0];
	if (group.count == 1) {
		fprintf(stream, "\nThread %d", thread->tid);
	} else {
		fprintf(stream, "\n%zu threads (", group.count);
		print_tids(stream, group);
		fputc(')', stream);
	}
	print_name(stream, process, group);
	char name[VIEW_SIGNAL_NAME_SIZE];
	if (thread->signal)
		fprintf(stream, ": got %s", view_signal_name(thread->signal, name));
	else
		fprintf(stream, ": %s", view_state_name(thread->state));
	if (thread->has_fault_address)
		fprintf(stream, " at address 0x%" PRIx64, thread->fault_address);
	if (thread->syscall)
		fprintf(stream, " in %s", thread->syscall);
	fputs(thread->gil == MF_GIL_HELD ? ", holds the GIL\n" : "\n", stream);
}

struct cycle {
	size_t length, repeats; // after the first time
};

static struct cycle find_cycle(const mf_site *sites, size_t count)
{
	for (size_t length = 1; length <= MAX_CYCLE_LENGTH && length < count; length++) {
		size_t same = 0;
		while (length + same < count && sites[same] == sites[length + same])
			same++;
		size_t repeats = same / length;
		if (repeats >= MIN_FOLDED_REPEATS && repeats * length >= MIN_FOLDED_FRAMES)
			return (struct cycle){ length, repeats };
	}
	return (struct cycle){ 1, 0 };
}

static void print_stack(FILE *stream, struct mf_process *process, const struct mf_thread *thread, bool fold)
{
	int width = 0;
	for (size_t i = 0; i < thread->depth; i++)
		for (const struct mf_frame *frame = mf_process_frame(process, thread->sites[i]); frame;
		     frame = frame->inlined_into)
			width = label_widen(width, frame, LABEL_INSTRUCTION);

	for (size_t at = 0; at < thread->depth;) {
		struct cycle cycle = find_cycle(thread->sites + at, fold ? thread->depth - at : 0);
		size_t lines = 0;
		for (size_t i = at; i < at + cycle.length; i++)
			for (const struct mf_frame *frame = mf_process_frame(process, thread->sites[i]); frame;
			     frame = frame->inlined_into, lines++)
				label_print_frame(stream, frame, LABEL_INSTRUCTION, width);
		if (cycle.repeats && lines == 1)
			fprintf(stream, "  ... the frame above, %zu more times\n", cycle.repeats);
		else if (cycle.repeats)
			fprintf(stream, "  ... the %zu frames above, %zu more times\n", lines, cycle.repeats);
		at += cycle.length * (cycle.repeats + 1);
	}
}

void view_text(FILE *stream, struct mf_process *process, const struct mf_sample *dump, bool condense)
{
	label_print_process(stream, process);
	fputc('\n', stream);
	bool *shown = cli_allocate(dump->thread_count, sizeof *shown);
	struct group group = { .threads = cli_allocate(dump->thread_count, sizeof(void *)) };
	for (size_t first = 0; first < dump->thread_count; first++) {
		if (shown[first])
			continue;
		group.threads[0] = dump->threads[first];
		group.count = 1;
		for (size_t i = first + 1; condense && i < dump->thread_count; i++) {
			if (!shown[i] && look_alike(dump->threads[first], dump->threads[i])) {
				shown[i] = true;
				group.threads[group.count++] = dump->threads[i];
			}
		}
		print_heading(stream, process, group);
		print_stack(stream, process, dump->threads[first], condense);
	}
	free(group.threads);
	free(shown);
}
