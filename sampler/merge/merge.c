#include "merge/merge.h"

#include "common/draft.h"
#include "common/text.h"
#include "dump/headings.h"
#include "merge/kin.h"
#include "merge/loops.h"
#include "merge/views.h"

struct cycle {
	const struct member *witness; // a dump that has it
	pid_t tid;		      // of its first thread
	const char *text;
};

struct merge {
	const struct options *options;
	struct members members;
	LIST(struct cycle) cycles;
};

struct merge *merge_create(const struct options *options)
{
	return alloc_clone(&(struct merge){ .options = options }, sizeof(struct merge));
}

// `pid` and `tid` are of the cycle's first thread.
static void end_cycle(struct merge *merge, struct draft *cycle, const struct member *witness, pid_t pid, pid_t tid)
{
	fprintf(cycle->stream, "  found in process %d%s", pid, witness->host ? " on " : "");
	text_print(cycle->stream, witness->host ? witness->host : "");
	fputc('\n', cycle->stream);
	list_push(&merge->cycles,
		  ((struct cycle){ witness, tid, texts_take(&merge->members.places.texts, draft_end(cycle)) }));
}

static void add_probable_deadlock(struct merge *merge, const struct member *witness,
				  const struct mf_probable_deadlock *cycle)
{
	if (!cycle->count)
		return;
	struct draft text;
	heading_print_probable_deadlock(draft_begin(&text), cycle, merge->options->coloured);
	end_cycle(merge, &text, witness, cycle->members[0]->pid, cycle->members[0]->tid);
}

void merge_add(struct merge *merge, struct dump *dump)
{
	const struct mf_sample *sample = dump->sample;
	if (!sample->thread_count)
		return;
	const struct member *member = members_add(&merge->members, dump);
	for (size_t i = 0; i < sample->deadlock_count; i++) {
		struct draft text;
		heading_print_deadlock(draft_begin(&text), dump, sample->deadlocks[i]);
		end_cycle(merge, &text, member, member->pid, sample->deadlocks[i]->threads[0]->tid);
	}
	for (size_t i = 0; i < sample->probable_deadlock_count; i++)
		add_probable_deadlock(merge, member, sample->probable_deadlocks[i]);
}

void merge_add_cycle(struct merge *merge, const struct mf_probable_deadlock *cycle)
{
	const struct member *witness = NULL;
	for (size_t i = 0; i < cycle->count; i++) {
		EACH(member, &merge->members.all) {
			if ((*member)->pid != cycle->members[i]->pid)
				continue;
			witness = *member;
			EACH(thread, &(*member)->threads)
				thread->is_deadlocked |= thread->tid == cycle->members[i]->tid;
		}
	}
	if (witness)
		add_probable_deadlock(merge, witness, cycle);
}

// Each process of a cycle reports it. One that only an earlier dump has was no deadlock.
static cycle_list list_lasting_cycles(const struct merge *merge)
{
	cycle_list lasting = { 0 };
	struct texts known = { 0 };
	EACH(cycle, &merge->cycles) {
		const char *host = cycle->witness->host;
		if (!cycle->witness->is_outdated)
			texts_take(&known, alloc_format("%d %s", cycle->tid, host ? host : ""));
		if (known.count > lasting.count)
			list_push(&lasting, cycle->text);
	}
	texts_free(&known);
	return lasting;
}

void merge_print(FILE *stream, struct merge *merge)
{
	loops_join(&merge->members.places);
	member_list processes = kin_relate(&merge->members.all);
	struct summary_context context = { &processes, .shows_equal_values = merge->options->values.names.count > 0 };
	EACH(member, &processes)
		context.has_repeats |= (*member)->earlier != NULL;
	section_list sections = groups_make(&processes);
	cycle_list cycles = list_lasting_cycles(merge);
	if (merge->options->json)
		merge_view_json(stream, &sections, &context);
	else
		merge_view_text(stream, &sections, &context, &cycles, merge->options->coloured);
	list_free(&cycles);
	groups_free(&sections);
	list_free(&processes);
}

void merge_free(struct merge *merge)
{
	if (!merge)
		return;
	members_free(&merge->members);
	list_free(&merge->cycles);
	free(merge);
}
