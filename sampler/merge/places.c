#include "merge/places.h"

#include "dump/views.h"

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
static const char *manner_of(const struct place *place, const struct mf_thread *thread)
{
	if (!place->is_normal)
		return abnormality(thread);
	if (place->is_restless || place->library)
		return "";
	return thread->wait ? thread->wait->name : "blocked";
}

// Gives the number of outer frames that make the place, and sets its `library` and `is_restless`.
static size_t count_steady_frames(const frame_list *frames, const struct mf_thread *thread, struct place *place)
{
	size_t python_end = frames->count;
	while (python_end && frames->items[python_end - 1].kind != MF_FRAME_PYTHON)
		python_end--;
	for (size_t i = python_end; i < frames->count; i++) {
		place->library = library_call_of(&frames->items[i]);
		place->is_restless = place->library == LIBRARY_POLLS;
		if (place->library)
			return i + 1;
	}
	place->is_restless = is_restless(thread);
	return place->is_restless ? MIN(python_end + 1, frames->count) : frames->count;
}

static struct place *find_or_add(struct places *places, const struct place *sought)
{
	EACH(known, &sought->step->places)
		if ((*known)->manner == sought->manner && (*known)->is_restless == sought->is_restless)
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
	size_t steady = count_steady_frames(&frames, thread, &sought);
	struct step *seen = sought.step;
	for (size_t i = 0; i < frames.count && i < steady + !sought.library; i++) {
		if (i + 1 >= steady && frames.items[i].kind != MF_FRAME_PYTHON)
			frames.items[i].line = 0;
		seen = steps_enter(&places->steps, &places->texts, seen, &frames.items[i], dump);
		sought.step = i < steady ? seen : sought.step;
	}
	list_free(&frames);
	sought.manner = texts_keep(&places->texts, manner_of(&sought, thread));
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
