#include "merge/merge.h"

#include "common/text.h"
#include "dump/headings.h"
#include "merge/kin.h"
#include "merge/loops.h"
#include "merge/views.h"

struct merge {
	const struct options *options;
	struct members members;
	struct texts known_cycles; // by host and threads: each process in a cycle has it, and so has each later dump
	cycle_list cycles;
};

struct merge *merge_create(const struct options *options)
{
	return alloc_clone(&(struct merge){ .options = options }, sizeof(struct merge));
}

struct cycle_text {
	char *text;
	size_t size;
	FILE *stream; // NULL if the cycle is known
};

static void begin_cycle(struct merge *merge, const char *host, pid_t tid, struct cycle_text *ret)
{
	size_t count = merge->known_cycles.count;
	texts_take(&merge->known_cycles, alloc_format("%d %s", tid, host ? host : ""));
	ret->stream = merge->known_cycles.count > count ? alloc_open_text(&ret->text, &ret->size) : NULL;
}

static void end_cycle(struct merge *merge, const char *host, pid_t pid, struct cycle_text *cycle)
{
	fprintf(cycle->stream, "  found in process %d%s", pid, host ? " on " : "");
	text_print(cycle->stream, host ? host : "");
	fputc('\n', cycle->stream);
	fclose(cycle->stream);
	list_push(&merge->cycles, texts_take(&merge->members.places.texts, cycle->text));
}

static void add_probable_deadlock(struct merge *merge, const char *host, const struct mf_probable_deadlock *cycle)
{
	if (!cycle->count)
		return;
	struct cycle_text text;
	begin_cycle(merge, host, cycle->members[0]->tid, &text);
	if (!text.stream)
		return;
	heading_print_probable_deadlock(text.stream, cycle, merge->options->coloured);
	end_cycle(merge, host, cycle->members[0]->pid, &text);
}

void merge_add(struct merge *merge, struct dump *dump)
{
	const struct mf_sample *sample = dump->sample;
	const char *host = dump->identity.host;
	members_add(&merge->members, dump);
	for (size_t i = 0; i < sample->deadlock_count; i++) {
		struct cycle_text text;
		begin_cycle(merge, host, sample->deadlocks[i]->threads[0]->tid, &text);
		if (!text.stream)
			continue;
		heading_print_deadlock(text.stream, dump, sample->deadlocks[i]);
		end_cycle(merge, host, dump->identity.pid, &text);
	}
	for (size_t i = 0; i < sample->probable_deadlock_count; i++)
		add_probable_deadlock(merge, host, sample->probable_deadlocks[i]);
}

void merge_add_cycle(struct merge *merge, const struct mf_probable_deadlock *cycle)
{
	const char *host = NULL;
	for (size_t i = cycle->count; i-- > 0;) {
		EACH(member, &merge->members.all) {
			if ((*member)->pid != cycle->members[i]->pid)
				continue;
			host = (*member)->host;
			EACH(thread, &(*member)->threads)
				thread->is_deadlocked |= thread->tid == cycle->members[i]->tid;
		}
	}
	add_probable_deadlock(merge, host, cycle);
}

void merge_print(FILE *stream, struct merge *merge)
{
	loops_join(&merge->members.places);
	member_list processes = kin_relate(&merge->members.all);
	struct summary_context context = { &processes, .shows_equal_values = merge->options->values.names.count > 0 };
	EACH(member, &processes)
		context.has_repeats |= (*member)->earlier != NULL;
	section_list sections = groups_make(&processes);
	if (merge->options->json)
		merge_view_json(stream, &sections, &context);
	else
		merge_view_text(stream, &sections, &context, &merge->cycles, merge->options->coloured);
	groups_free(&sections);
	list_free(&processes);
}

void merge_free(struct merge *merge)
{
	if (!merge)
		return;
	members_free(&merge->members);
	texts_free(&merge->known_cycles);
	list_free(&merge->cycles);
	free(merge);
}
