#include "merge/loops.h"

#include <limits.h>

// How many lines apart two parts of a spin loop may be: its test, and a body of two lines.
#define LOOP_REACH 2

struct place *loops_place(struct place *place)
{
	struct place *found = place;
	while (found->same_as)
		found = found->same_as;
	for (struct place *next; place != found; place = next) {
		next = place->same_as;
		place->same_as = found;
	}
	return found;
}

static struct place *commoner(struct place *a, struct place *b)
{
	return a && a->dumps >= b->dumps ? a : b;
}

static void join(struct place *a, struct place *b)
{
	a = loops_place(a);
	b = loops_place(b);
	struct place *kept = b->step->kind == MF_FRAME_GAP ? a : a->step->kind == MF_FRAME_GAP ? b : commoner(a, b);
	if (a != b)
		(kept == a ? b : a)->same_as = kept;
}

static bool mostly_sleeps(const struct place *place)
{
	return 2 * place->sleepers > place->dumps;
}

static bool runs_program(const struct place *place)
{
	return place->is_fleeting && !mostly_sleeps(place);
}

static void mark_step(struct place *place)
{
	struct step *program = step_in_program(place->step);
	if (!program || !place->is_normal || place->step->kind == MF_FRAME_GAP)
		return;
	if (place->is_restless && (runs_program(place) || mostly_sleeps(place)))
		program->loop = commoner(program->loop, place);
	if (place->has_timeout)
		program->timed_wait = commoner(program->timed_wait, place);
	if (place->is_restless || place->library)
		program->commonest = commoner(program->commonest, place);
}

static void join_neighbours(struct place *place, const struct step *program)
{
	for (int line = MAX(program->line, LOOP_REACH) - LOOP_REACH;
	     line < INT_MAX && line - LOOP_REACH <= program->line; line++) {
		const struct step *near = step_at_line(program, line);
		struct place *loop = near ? near->loop : NULL;
		if (loop && (loop->dumps > place->dumps || (runs_program(loop) && runs_program(place))))
			join(loop, place);
	}
}

// A thread whose wait has timed out is still in that call for a moment, and for longer if it needs the GIL.
static bool is_leaving_wait(const struct place *place, const struct step *program)
{
	return place->wait_kind == PLACE_NO_WAIT && program->timed_wait &&
	       step_at_depth(program->timed_wait->step, place->step->depth) == place->step;
}

void loops_join(struct places *places)
{
	EACH(place, &places->all)
		mark_step(*place);
	EACH(entry, &places->all) {
		struct place *place = *entry;
		struct step *program = step_in_program(place->step);
		if (!program || !place->is_normal)
			continue;
		if (is_leaving_wait(place, program)) {
			join(program->timed_wait, place);
			continue;
		}
		if (!place->is_restless || mostly_sleeps(place))
			continue;
		// A thread that was spared a stop has only its Python frames.
		if (place->step->kind == MF_FRAME_GAP && program->commonest)
			join(program->commonest, place);
		else
			for (; program; program = step_in_program(program->caller))
				join_neighbours(place, program);
	}
}
