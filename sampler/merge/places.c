#include "merge/places.h"

#include "dump/json_words.h"

#include <string.h>

// A thread's frames as text shows them, outermost first.
typedef LIST(struct mf_frame) frame_list;

static frame_list list_frames(const struct stack *stack)
{
	frame_list frames = { 0 };
	list_presize(&frames, stack->lines.count);
	for (size_t i = stack->lines.count; i-- > 0;)
		if (!stack->lines.items[i].is_folded)
			list_push(&frames, label_readable(stack->lines.items[i].frame));
	return frames;
}

// Python sleeps in select up to 3.10.
static bool is_asleep(const struct mf_thread *thread)
{
	return thread->state == MF_THREAD_BLOCKED && !thread->wait && thread->syscall &&
	       (strstr(thread->syscall, "nanosleep") || strstr(thread->syscall, "select"));
}

static bool is_restless(const struct mf_thread *thread)
{
	return thread->state == MF_THREAD_RUNNING || thread->state == MF_THREAD_STOPPED || is_asleep(thread) ||
	       (thread->gil == MF_GIL_WAITING && !thread->deadlocked);
}

static const char *abnormality(const struct mf_thread *thread)
{
	return thread->signal	       ? "signalled" :
	       thread->deadlocked      ? "deadlocked" :
	       thread->frozen	       ? "frozen" :
	       thread->uninterruptible ? "uninterruptible" :
	       thread->state == MF_THREAD_STOPPED || thread->state == MF_THREAD_ZOMBIE ?
					 view_state_name(thread->state) :
					 NULL;
}

// A wait counts by its kind, since its words have addresses and ids.
static void note_wait(struct place *place, const struct mf_wait *wait)
{
	bool counts = wait && place->is_normal && !place->is_restless && !place->library;
	place->wait_kind = counts ? (int)wait->kind : PLACE_NO_WAIT;
	place->has_timeout = counts && wait->has_timeout;
}

// Gives the number of outer frames that make the place, and sets its `library` and `is_restless`.
static size_t count_steady_frames(const frame_list *frames, const struct dump *dump, const struct mf_thread *thread,
				  struct place *place)
{
	size_t program_end = frames->count;
	while (program_end && !frame_is_program(&frames->items[program_end - 1], dump))
		program_end--;
	// Without a runtime, the libraries that MPI calls look like the program.
	for (size_t i = dump->identity.runtimes.count ? program_end : 0; i < frames->count; i++) {
		place->library = library_call_of(&frames->items[i]);
		place->is_restless = place->library == LIBRARY_POLLS;
		if (place->library)
			return i + 1;
	}
	place->is_restless = is_restless(thread);
	return place->is_restless ? MIN(program_end + 1, frames->count) : frames->count;
}

// A call of other native code may well last for ever, and --python-only hides such a call.
static bool is_fleeting(const struct place *place, const struct dump *dump)
{
	if (!place->is_restless || dump->options->shared.flags & MF_PYTHON_ONLY)
		return false;
	return !dump->identity.runtimes.count || place->step->is_program || place->step->flags & MF_FRAME_INTERPRETER ||
	       place->library == LIBRARY_POLLS;
}

static struct place *find_or_add(struct places *places, const struct place *sought)
{
	EACH(known, &sought->step->places)
		if ((*known)->abnormality == sought->abnormality && (*known)->wait_kind == sought->wait_kind &&
		    (*known)->is_restless == sought->is_restless)
			return *known;
	struct place *place = alloc_clone(sought, sizeof *sought);
	place->number = places->all.count;
	list_push(&places->all, place);
	list_push(&place->step->places, place);
	return place;
}

struct sighting places_find(struct places *places, const struct dump *dump, size_t dump_number,
			    const struct mf_thread *thread, const struct stack *stack)
{
	frame_list frames = list_frames(stack);
	struct place sought = { .step = &places->steps.root, .is_normal = !abnormality(thread) };
	size_t steady = count_steady_frames(&frames, dump, thread, &sought);
	struct step *seen = sought.step;
	for (size_t i = 0; i < frames.count && i < steady + !sought.library; i++) {
		if (i + 1 >= steady && !frame_is_program(&frames.items[i], dump))
			frames.items[i].line = 0;
		seen = steps_enter(&places->steps, &places->texts, seen, &frames.items[i], dump);
		sought.step = i < steady ? seen : sought.step;
	}
	list_free(&frames);
	sought.is_fleeting = is_fleeting(&sought, dump);
	sought.abnormality = texts_keep(&places->texts, abnormality(thread));
	note_wait(&sought, thread->wait);
	struct place *place = find_or_add(places, &sought);
	bool is_first = place->last_dump != dump_number;
	place->last_dump = dump_number;
	place->dumps += is_first;
	place->sleepers += is_first && is_asleep(thread);
	return (struct sighting){ place, seen, is_first };
}

void places_free(struct places *places)
{
	EACH(place, &places->all) {
		free((*place)->example);
		free(*place);
	}
	list_free(&places->all);
	steps_free(&places->steps);
	texts_free(&places->texts);
}
