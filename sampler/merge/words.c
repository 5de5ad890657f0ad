#include "merge/words.h"

#include "common/draft.h"
#include "common/text.h"

#include <string.h>

#define MAX_RANGES 12
#define MAX_HOSTS 3
#define MAX_FUNCTION_WIDTH 60

static const struct step *innermost_users(const struct step *step)
{
	while (step && !step->is_users)
		step = step->caller;
	return step;
}

static const struct step *innermost_line(const struct step *step)
{
	while (step && !(step->is_program && step->line))
		step = step->caller;
	return step;
}

const struct step *words_parting(const struct step *step, const struct step *other)
{
	const struct step *shared = other ? step_shared(step, other) : step;
	if (shared != step) {
		const struct step *own = step_at_depth(step, shared->depth + 1);
		bool parts_at_line = shared != other && steps_are_one_function(own, step_at_depth(other, own->depth));
		const struct step *parting = parts_at_line ? own : shared;
		// Native code without a line would not say where in the program that is.
		if (parting->line || (parting->depth && !innermost_line(parting)))
			return parting;
	}
	const struct step *users = innermost_users(step);
	const struct step *program = innermost_line(step);
	return users ? users : program ? program : step_at_depth(step, 1);
}

char *words_for_function(const struct step *step)
{
	static const char anonymous[] = "(anonymous namespace)::";
	if (!step->function)
		return alloc_copy(step->kind == MF_FRAME_GAP ? "(a gap)" :
				  step->module		     ? step->module :
							       "(unnamed code)");
	const char *found = strstr(step->function, anonymous);
	char *name = found ? alloc_format("%.*s%s", (int)(found - step->function), step->function,
					  found + strlen(anonymous)) :
			     alloc_copy(step->function);
	char *fitted = text_fit(name, MAX_FUNCTION_WIDTH, TEXT_CUT_END);
	free(name);
	return fitted;
}

// The C library's frames say little, and so do the helpers of the function that the program has called.
static const struct step *innermost_telling(const struct step *step)
{
	const struct step *program = innermost_line(step);
	const struct step *callee = step_at_depth(step, program ? program->depth + 1 : 1);
	for (; step != callee && step->caller; step = step->caller)
		if (step->function && !(step->flags & (MF_FRAME_INLINED | MF_FRAME_INTERPRETER)) &&
		    !library_is_libc(step->module) && (!program || step->module != callee->module))
			return step;
	return callee;
}

static void print_location(FILE *stream, const struct step *step)
{
	if (step->file && step->line)
		fprintf(stream, "%s:%d", step->file, step->line);
	else
		text_put_and_free(stream, words_for_function(step));
}

char *words_for_calls(const struct step *parting, const struct step *step)
{
	if (!parting->depth)
		return alloc_copy("(no frames)");
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	print_location(stream, parting);
	const struct step *users = innermost_users(step);
	const struct step *calls[] = { step_at_depth(step, parting->depth + 1), users, innermost_telling(step) };
	const struct step *last = parting;
	for (size_t i = 0; i < COUNT(calls); i++) {
		if (!calls[i] || calls[i]->depth <= last->depth)
			continue;
		fputs(last == parting ? "  " : " > ", stream);
		last = calls[i];
		text_put_and_free(stream, words_for_function(last));
		if (last == users)
			fprintf(stream, " (%s:%d)", users->file, users->line);
	}
	if (last == parting && parting->file && parting->line) {
		fputs("  in ", stream);
		text_put_and_free(stream, words_for_function(parting));
	}
	return draft_end(&draft);
}

char *words_for_step(const struct step *step)
{
	return words_for_calls(words_parting(step, NULL), step);
}

void words_print_range(FILE *stream, int first, int last)
{
	fprintf(stream, "%d", first);
	if (last > first)
		fprintf(stream, "-%d", last);
}

static int number_of(const struct member *member)
{
	return member->rank == DUMP_NO_RANK ? member->pid : member->rank;
}

static void print_few_hosts(FILE *stream, struct member *const *members, size_t count)
{
	const char *hosts[MAX_HOSTS];
	size_t host_count = 0;
	for (size_t i = 0; i < count; i++) {
		size_t known = 0;
		while (known < host_count && hosts[known] != members[i]->host)
			known++;
		if (known == MAX_HOSTS || !members[i]->host)
			return;
		if (known == host_count)
			hosts[host_count++] = members[i]->host;
	}
	for (size_t i = 0; i < host_count; i++)
		fprintf(stream, "%s%s", !i ? ", on " : i + 1 < host_count ? ", " : " and ", hosts[i]);
}

char *words_for_members(struct member *const *members, size_t count, bool names_hosts)
{
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	bool has_ranks = members[0]->rank != DUMP_NO_RANK;
	for (size_t first = 0, last = 0, ranges = 0; first < count; first = ++last) {
		if (++ranges > MAX_RANGES) {
			fputs(", ...", stream);
			break;
		}
		const char *host = members[first]->host;
		while (last + 1 < count && (has_ranks || members[last + 1]->host == host) &&
		       (long long)number_of(members[last + 1]) - number_of(members[last]) <= 1)
			last++;
		fputs(first ? ", " : "", stream);
		words_print_range(stream, number_of(members[first]), number_of(members[last]));
		bool ends_host = last + 1 == count || members[last + 1]->host != host || ranges == MAX_RANGES;
		if (!has_ranks && names_hosts && host && ends_host)
			fprintf(stream, " on %s", host);
	}
	if (has_ranks && names_hosts)
		print_few_hosts(stream, members, count);
	return draft_end(&draft);
}

range_list words_missing_ranks(const member_list *members, int world_size)
{
	range_list missing = { 0 };
	int next = 0;
	EACH(member, members) {
		int rank = (*member)->rank;
		if (rank >= world_size)
			break;
		if (rank > next)
			list_push(&missing, ((struct rank_range){ next, rank - 1 }));
		next = MAX(next, rank + 1);
	}
	if (next < world_size)
		list_push(&missing, ((struct rank_range){ next, world_size - 1 }));
	return missing;
}
