#include "profile/timeline.h"

#include <math.h>

// A tick falls anywhere in its period, and may be another period late without being missed.
#define PERIODS_BETWEEN_LOOKS 3
// A busy machine often holds the sampler up for less than this, which would tear a fast recording to shreds.
#define FINEST_RESOLUTION 0.03 // seconds

static const char not_met[] = "no sample had the thread";

double timeline_resolution(double rate)
{
	return fmax(PERIODS_BETWEEN_LOOKS / rate, FINEST_RESOLUTION);
}

static bool continues(const struct timeline_entry *last, const struct timeline_entry *next)
{
	return next->kind == last->kind && next->start <= last->end &&
	       (next->kind == TIMELINE_GAP ? next->reason == last->reason : next->stack == last->stack);
}

void timeline_append(struct timeline *timeline, struct timeline_entry entry)
{
	struct timeline_entry *last = timeline->count ? &timeline->items[timeline->count - 1] : NULL;
	if (last && continues(last, &entry)) {
		last->end = fmax(last->end, entry.end);
		last->ticks += entry.ticks;
	} else {
		list_push(timeline, entry);
	}
}

// NULL if no entry ends after `time`.
static const struct timeline_entry *first_after(const struct timeline *timeline, double time)
{
	size_t low = 0;
	for (size_t high = timeline->count; low < high;) {
		size_t middle = (low + high) / 2;
		if (timeline->items[middle].end > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low < timeline->count ? &timeline->items[low] : NULL;
}

// What the layers say from `time` on, until that changes or until `limit`.
static struct timeline_entry entry_at(const struct timeline_layers *layers, double time, double limit)
{
	const struct timeline *const in_order[] = { layers->samples, layers->drops, layers->gaps, layers->surveys };
	struct timeline_entry entry = { .end = limit, .kind = TIMELINE_LEFT_OUT };
	if (layers->mode == MF_MODE_WALL)
		entry = (struct timeline_entry){ .end = limit, .kind = TIMELINE_GAP, .reason = not_met };
	for (size_t i = 0; i < COUNT(in_order); i++) {
		const struct timeline_entry *next = first_after(in_order[i], time);
		if (next && next->start <= time) {
			entry = *next;
			break;
		}
		limit = next ? fmin(limit, next->start) : limit;
	}
	entry.start = time;
	entry.end = fmin(entry.end, limit);
	return entry;
}

// A wait gets the time in doubt before its first sighting and after its last, but only up to a sample or a gap.
static bool is_cut_off_from_its_wait(const struct timeline_layers *layers, const struct timeline_entry *entry)
{
	if (entry->kind != TIMELINE_SURVEYED)
		return false;
	const struct timeline_entry *seen = first_after(layers->seen_waits, entry->start);
	return !seen || seen->start >= entry->end;
}

// A thread that shares a CPU gets fewer samples than time passes, though it never stops working.
static bool is_brief_queueing(const struct timeline_layers *layers, const struct timeline *flat,
			      const struct timeline_entry *hole)
{
	const struct timeline_entry *next = first_after(layers->samples, hole->end);
	return layers->mode == MF_MODE_CPU && hole->end - hole->start <= timeline_resolution(layers->rate) &&
	       flat->count && flat->items[flat->count - 1].kind == TIMELINE_SAMPLED && next &&
	       next->kind == TIMELINE_SAMPLED && next->start <= hole->end;
}

// The samples on both sides of the hole get half of it.
static void close_hole(const struct timeline_layers *layers, struct timeline *flat, struct timeline_entry hole)
{
	hole.start = flat->items[flat->count - 1].end = (hole.start + hole.end) / 2;
	hole.kind = TIMELINE_SAMPLED;
	hole.stack = first_after(layers->samples, hole.end)->stack;
	timeline_append(flat, hole);
}

struct span {
	double start, end;
};

// The thread may have begun in a gap just before its first sighting, or have lived on in one after its last.
static struct span life_of(const struct timeline_layers *layers)
{
	struct span life = { INFINITY, -INFINITY };
	const struct timeline *const sightings[] = { layers->samples, layers->surveys };
	for (size_t i = 0; i < COUNT(sightings); i++) {
		if (sightings[i]->count) {
			life.start = fmin(life.start, sightings[i]->items[0].start);
			life.end = fmax(life.end, sightings[i]->items[sightings[i]->count - 1].end);
		}
	}
	double resolution = timeline_resolution(layers->rate);
	const struct timeline_entry *before = first_after(layers->gaps, life.start - resolution);
	const struct timeline_entry *after = first_after(layers->gaps, life.end);
	if (before && before->start < life.start)
		life.start = before->start;
	if (after && after->start < life.end + resolution)
		life.end = after->end;
	// The last sample can be a little later than the profile's end.
	double last_sample = layers->samples->count ? layers->samples->items[layers->samples->count - 1].end : 0;
	return (struct span){ fmax(life.start, layers->start), fmin(life.end, fmax(layers->end, last_sample)) };
}

struct timeline timeline_flatten(const struct timeline_layers *layers)
{
	struct timeline flat = { 0 };
	struct span life = life_of(layers);
	for (double time = life.start; time < life.end;) {
		struct timeline_entry entry = entry_at(layers, time, life.end);
		time = entry.end;
		if (entry.kind != TIMELINE_READY && !is_cut_off_from_its_wait(layers, &entry))
			timeline_append(&flat, entry);
		else if (is_brief_queueing(layers, &flat, &entry))
			close_hole(layers, &flat, entry);
		else
			timeline_append(&flat,
					(struct timeline_entry){ entry.start, entry.end, .kind = TIMELINE_LEFT_OUT });
	}
	struct timeline result;
	result.count = flat.count;
	list_presize(&result, flat.count);
	for (size_t i = 0; i < flat.count; i++) {
		result.items[i] = flat.items[i];
		result.items[i].start -= layers->start;
		result.items[i].end -= layers->start;
	}
	list_free(&flat);
	return result;
}

void timeline_renumber(struct timeline *timeline, const size_t *stacks, const size_t *survey)
{
	EACH(entry, timeline)
		if (entry->kind == TIMELINE_SAMPLED || entry->kind == TIMELINE_SURVEYED)
			entry->stack = (entry->kind == TIMELINE_SAMPLED ? stacks : survey)[entry->stack];
}
