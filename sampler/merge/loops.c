#include "merge/loops.h"

#include <limits.h>

// How many lines apart two parts of a spin loop may be: its test, and a body of two lines.
#define LOOP_REACH 2

struct place *loops_place(struct place *place)
{
	struct place *found = place;
	while (found->same_as)
		found = found->same_as;
	if (place != found)
		place->same_as = found;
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

// A call of other native code may well last for ever, but these return to the Python frame soon.
static bool runs_python(const struct place *place)
{
	const struct step *step = place->step;
	return !mostly_sleeps(place) &&
	       (step->kind == MF_FRAME_PYTHON || step->flags & MF_FRAME_INTERPRETER || place->library == LIBRARY_POLLS);
}

static void mark_python_step(struct place *place)
{
	struct step *python = step_in_python(place->step);
	if (!python || !place->is_normal || place->step->kind == MF_FRAME_GAP)
		return;
	if (place->is_restless && (runs_python(place) || mostly_sleeps(place)))
		python->loop = commoner(python->loop, place);
	if (place->is_restless || place->library)
		python->commonest = commoner(python->commonest, place);
}

static void join_neighbours(struct place *place, const struct step *python)
{
	for (int line = MAX(python->line, LOOP_REACH) - LOOP_REACH; line < INT_MAX && line - LOOP_REACH <= python->line;
	     line++) {
		const struct step *near = step_at_line(python, line);
		struct place *loop = near ? near->loop : NULL;
		if (loop && (loop->dumps > place->dumps || (runs_python(loop) && runs_python(place))))
			join(loop, place);
	}
}

void loops_join(struct places *places)
{
	EACH(place, &places->all)
		mark_python_step(*place);
	EACH(entry, &places->all) {
		struct place *place = *entry;
		struct step *python = step_in_python(place->step);
		if (!python || !place->is_normal || !place->is_restless || mostly_sleeps(place))
			continue;
		// A thread that was spared a stop has only its Python frames.
		if (place->step->kind == MF_FRAME_GAP && python->commonest)
			join(python->commonest, place);
		else
			for (; python; python = step_in_python(python->caller))
				join_neighbours(place, python);
	}
}
