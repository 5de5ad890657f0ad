#include "profile/state.h"

#include "common/text.h"

#include <math.h>

int state_compare(const struct stack_state *a, const struct stack_state *b)
{
	if (a->traits != b->traits)
		return COMPARE(a->traits, b->traits);
	if (a->code != b->code)
		return COMPARE(a->code, b->code);
	if (a->cause != b->cause)
		return COMPARE(a->cause, b->cause);
	return text_compare(a->awaited, b->awaited);
}

void measures_add(struct measures *sum, const struct measures *more)
{
	sum->count += more->count;
	sum->looks += more->looks;
	for (size_t i = 0; i < TROUBLES; i++)
		sum->troubles[i] += more->troubles[i];
	sum->in_short_waits += more->in_short_waits;
	sum->in_long_turns += more->in_long_turns;
	sum->longest_wait = fmax(sum->longest_wait, more->longest_wait);
	sum->longest_turn = fmax(sum->longest_turn, more->longest_turn);
	sum->longest_collection = fmax(sum->longest_collection, more->longest_collection);
	sum->base_count += more->base_count;
}
