#include "merge/members.h"

#include "common/draft.h"
#include "common/text.h"
#include "dump/headings.h"

#include <search.h>
#include <string.h>

// With all locals wanted, a dump has hundreds of values of a kilobyte each.
#define MAX_VALUES 64
#define MAX_VALUE_WIDTH 80

static char *make_example(struct dump *dump, size_t index, const struct stack *stack)
{
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	const struct identity *identity = &dump->identity;
	if (identity->rank != DUMP_NO_RANK)
		fprintf(stream, "Rank %d, process %d", identity->rank, identity->pid);
	else
		fprintf(stream, "Process %d", identity->pid);
	if (identity->host && (identity->rank != DUMP_NO_RANK || !dump->process)) {
		fputs(" on ", stream);
		text_print(stream, identity->host);
	}
	fputc(':', stream);
	heading_print_command(stream, identity);
	fputc('\n', stream);
	heading_print_threads(stream, dump, &(struct group){ { &index, 1, 1 } });
	struct stack_style style = stack_style_for(dump);
	stack_widen(&style, stack);
	stack_print(stream, dump, stack, &style);
	return draft_end(&draft);
}

static const char *word_state(struct texts *texts, const struct mf_thread *thread, const struct place *place)
{
	if (place->is_normal && place->is_restless && !place->library && thread->state == MF_THREAD_RUNNING)
		return texts_keep(texts, "is running");
	if (place->is_normal)
		return thread->wait && !place->library && !place->is_restless ? texts_keep(texts, thread->wait->text) :
										NULL;
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	fputs(thread->signal ? "" : "is ", stream);
	heading_print_state(stream, thread);
	return texts_take(texts, draft_end(&draft));
}

static bool is_in_file(const struct stack_line *line, const char *part)
{
	return line->frame->kind == MF_FRAME_PYTHON && line->frame->file && strstr(line->frame->file, part);
}

static bool listens(const struct mf_thread *thread, const struct stack *stack)
{
	EACH(line, &stack->lines)
		if (line->frame->kind == MF_FRAME_PYTHON && !is_in_file(line, "/selectors.py"))
			return thread->state == MF_THREAD_BLOCKED && is_in_file(line, "/multiprocessing/");
	return false;
}

static bool may_be_launcher(const struct dump *dump, const struct stack *stack)
{
	EACH(line, &stack->lines)
		if (is_in_file(line, "/torch/distributed/elastic/agent/"))
			return true;
	const struct mf_wait *wait = dump->sample->threads[0]->wait;
	return !identity_runs_python(&dump->identity) && wait && wait->kind == MF_WAIT_CHILD;
}

static int compare_variables(const void *a, const void *b)
{
	return strcmp(((const struct variable *)a)->label, ((const struct variable *)b)->label);
}

static struct variable *find_variable(struct members *members, const struct mf_frame *frame, const char *name)
{
	const char *function = label_readable(frame).function;
	struct variable sought = { .label = texts_take(&members->places.texts,
						       alloc_format("%s: %s", function ? function : "?", name)) };
	struct variable **entry = ALLOC_RETRY(tsearch(&sought, &members->variables, compare_variables));
	if (*entry == &sought) {
		*entry = alloc_clone(&sought, sizeof sought);
		(*entry)->number = members->variable_count++;
	}
	return *entry;
}

// Of a function that is on the stack twice, the inner call counts. An object's address would differ for no reason.
static void add_values(struct members *members, struct member *member, const struct stack *stack)
{
	EACH(line, &stack->lines) {
		for (const struct mf_variable *local = line->locals; local && member->values.count < MAX_VALUES;
		     local = local->next) {
			if (strstr(local->value, " object at 0x"))
				continue;
			struct variable *variable = find_variable(members, line->frame, local->name);
			if (variable->last_dump == member->number)
				continue;
			const char *text = texts_take(&members->places.texts,
						      text_fit(local->value, MAX_VALUE_WIDTH, TEXT_CUT_END));
			variable->last_dump = member->number;
			variable->first_text = variable->first_text ? variable->first_text : text;
			variable->differs |= text != variable->first_text;
			list_push(&member->values, ((struct member_value){ variable, text }));
		}
	}
}

// A process's later dump replaces its example, whose values and times would be out of date.
static bool needs_example(const struct place *place, const struct member *member)
{
	const struct member *shown = place->example_of;
	return !shown || (shown != member && shown->host == member->host && shown->pid == member->pid &&
			  shown->time <= member->time);
}

static bool has_program_frame(const struct dump *dump, const struct mf_thread *thread)
{
	for (size_t i = 0; i < thread->depth; i++)
		if (frame_is_program(dump_frame(dump, thread->sites[i]), dump))
			return true;
	return false;
}

// The first thread, except under a launcher like Java's, which starts another for the program and only waits for it.
static size_t find_main_thread(const struct dump *dump)
{
	if (!dump->identity.runtimes.count || identity_runs_python(&dump->identity))
		return 0;
	for (size_t i = 0; i < dump->sample->thread_count; i++)
		if (has_program_frame(dump, dump->sample->threads[i]))
			return i;
	return 0;
}

static void add_thread(struct members *members, struct member *member, struct dump *dump, size_t index)
{
	bool is_main = !member->threads.count;
	const struct mf_thread *thread = dump->sample->threads[index];
	const struct mf_wait *wait = thread->wait;
	const struct mf_descriptor *descriptor = wait && wait->descriptors_listed == 1 ? wait->descriptors[0] : NULL;
	struct texts *texts = &members->places.texts;
	struct stack stack = stack_of(dump, thread);
	struct sighting sighting = places_find(&members->places, dump, member->number, thread, &stack);
	struct place *place = sighting.place;
	// Native libraries' own threads are caught in all sorts of states.
	bool tells_apart =
		is_main || !dump->identity.runtimes.count || step_in_program(place->step) || thread->deadlocked;
	if (tells_apart) {
		member->cpu_ns += thread->cpu_ns;
		member->switches += thread->switches;
	}
	if (tells_apart && !dump->options->json && needs_example(place, member)) {
		free(place->example);
		place->example = make_example(dump, index, &stack);
		place->example_of = member;
	}
	if (is_main)
		member->may_be_launcher = may_be_launcher(dump, &stack);
	if (dump->options->wants & MF_WANT_LOCALS)
		add_values(members, member, &stack);
	if (sighting.is_first)
		list_push(&member->threads,
			  ((struct member_thread){
				  .place = place,
				  .step = sighting.step,
				  .tid = thread->tid,
				  .name = texts_keep(texts, dump->names.items[index]),
				  .state = tells_apart ? word_state(texts, thread, place) : NULL,
				  .awaited = wait ? wait->process : 0,
				  .peer = descriptor ? descriptor->peer_pid : 0,
				  .tells_apart = tells_apart,
				  .is_deadlocked = dump_is_stuck(dump, thread),
				  .waits_for_lock = wait && wait->kind == MF_WAIT_LOCK,
				  .waits_for_pipe = descriptor && text_compare(descriptor->type, "pipe") == 0,
				  .listens = listens(thread, &stack),
			  }));
	stack_free(&stack);
}

const struct member *members_add(struct members *members, struct dump *dump)
{
	const struct identity *identity = &dump->identity;
	struct texts *texts = &members->places.texts;
	struct member *member = alloc_zeroed(1, sizeof *member);
	list_push(&members->all, member);
	*member = (struct member){
		.number = members->all.count,
		.pid = identity->pid,
		.ppid = identity->ppid,
		.host = texts_keep(texts, identity->host),
		.command = identity->start_ticks ? NULL : texts_take(texts, text_join_words(identity->command)),
		.start_ticks = identity->start_ticks,
		.rank = identity->rank,
		.world_size = identity->rank == DUMP_NO_RANK ? 0 : identity->world_size,
		.time = identity->time,
		.runs_python = identity_runs_python(identity),
	};
	size_t main_thread = find_main_thread(dump);
	add_thread(members, member, dump, main_thread);
	for (size_t i = 0; i < dump->sample->thread_count; i++)
		if (i != main_thread)
			add_thread(members, member, dump, i);
	return member;
}

void members_free(struct members *members)
{
	EACH(member, &members->all) {
		list_free(&(*member)->threads);
		list_free(&(*member)->values);
		list_free(&(*member)->workers);
		list_free(&(*member)->key);
		free(*member);
	}
	list_free(&members->all);
	tdestroy(members->variables, free);
	places_free(&members->places);
}
