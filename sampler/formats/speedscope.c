// speedscope.c: each thread's samples on the recording's time axis, for speedscope.
//
// speedscope knows no times, only weights, and draws each sample where the one before it ends. A real sample weighs as
// much as its ticks. The time in between goes to fillers, which have no frames, or a label as their innermost frame.
#include "common/text.h"
#include "formats/formats.h"
#include "formats/timeline_view.h"
#include "profile/titles.h"

#include <math.h>

// These follow the profile's frames.
enum label { LABEL_GAP, LABEL_LEFT_OUT, NO_LABEL };

// A thread is gone through twice, for its stacks and for their weights.
struct pass {
	FILE *stream;
	const struct profile *profile;
	bool prints_weights;
	size_t count; // of the samples so far
	double time;  // at which they end
};

// Frees the text.
static void print_member(FILE *stream, const char *key, char *text)
{
	fprintf(stream, "\"%s\":", key);
	text_print_json(stream, text);
	free(text);
}

static void print_frames(FILE *stream, const struct profile *profile)
{
	fputs("\"shared\":{\"frames\":[", stream);
	EACH(entry, &profile->frames.all) {
		const struct frame *frame = *entry;
		const struct function *function = frame->function;
		const char *file = function->file ? function->file : function_origin(function);
		fputs(frame->index ? ",\n{" : "\n{", stream);
		print_member(stream, "name", profile_function_title(function));
		if (*file) {
			fputc(',', stream);
			print_member(stream, "file", alloc_copy(file));
		}
		if (function->category == CATEGORY_LANGUAGE) {
			fputc(',', stream);
			print_member(stream, "language", alloc_copy(function->language));
		}
		if (frame->line)
			fprintf(stream, ",\"line\":%d", frame->line);
		fputc('}', stream);
	}
	fprintf(stream, "%s\n{\"name\":\"" GAP_LABEL "\"},\n{\"name\":\"%s\"}]}", profile->frames.all.count ? "," : "",
		timeline_left_out_label(profile));
}

static void print_sample(struct pass *pass, struct outline outline, enum label label, double weight)
{
	if (!(weight > 0))
		return;
	pass->time += weight;
	fputs(pass->count++ ? "," : "", pass->stream);
	if (pass->prints_weights) {
		fprintf(pass->stream, "%.9g", weight);
		return;
	}
	fputs("\n[", pass->stream);
	for (size_t depth = 0; depth < outline.depth; depth++)
		fprintf(pass->stream, "%s%zu", depth ? "," : "", outline.frames[depth]->index);
	if (label != NO_LABEL)
		fprintf(pass->stream, "%s%zu", outline.depth ? "," : "", pass->profile->frames.all.count + label);
	fputc(']', pass->stream);
}

// speedscope takes a sample with no frames for idle time, which is blank and in no total.
static void print_blank(struct pass *pass, double end)
{
	print_sample(pass, (struct outline){ 0 }, NO_LABEL, end - pass->time);
}

// Ticks and time differ a little all along, which evens out. Only a lasting difference is made up for.
static void print_sampled(struct pass *pass, const struct timeline_entry *entry, struct outline outline)
{
	const struct profile *profile = pass->profile;
	double resolution = timeline_resolution(profile->rate);
	print_sample(pass, outline, NO_LABEL,
		     fmin((double)entry->ticks / profile->rate, entry->end + resolution - pass->time));
	if (entry->end - pass->time > resolution / 2)
		print_sample(pass, outline, profile->mode == MF_MODE_CPU ? LABEL_LEFT_OUT : LABEL_GAP,
			     entry->end - pass->time);
}

static bool is_between_samples(const struct timeline *timeline, size_t index)
{
	return index && index + 1 < timeline->count && timeline->items[index - 1].kind == TIMELINE_SAMPLED &&
	       timeline->items[index + 1].kind == TIMELINE_SAMPLED;
}

// Waits are blank outside mode wall, so that the totals are those of the mode.
static void print_timeline(struct pass pass, const struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->count; i++) {
		const struct timeline_entry *entry = &timeline->items[i];
		struct outline outline = timeline_outline(pass.profile, timeline, i);
		bool is_queueing = entry->kind == TIMELINE_LEFT_OUT && pass.profile->mode == MF_MODE_CPU &&
				   is_between_samples(timeline, i);
		if (!i)
			print_blank(&pass, entry->start);
		if (entry->kind == TIMELINE_SAMPLED)
			print_sampled(&pass, entry, outline);
		else if (entry->kind == TIMELINE_GAP || is_queueing)
			print_sample(&pass, outline, is_queueing ? LABEL_LEFT_OUT : LABEL_GAP, entry->end - pass.time);
		else
			print_blank(&pass, entry->end);
	}
	print_blank(&pass, pass.profile->stats.seconds);
}

static void print_thread(FILE *stream, const struct profile *profile, const struct profile_thread *thread)
{
	fputs("{\"type\":\"sampled\",", stream);
	print_member(stream, "name", profile_thread_title(profile, thread));
	fprintf(stream, ",\"unit\":\"seconds\",\"startValue\":0,\"endValue\":%.9g,\"samples\":[",
		profile->stats.seconds);
	print_timeline((struct pass){ stream, profile, .prints_weights = false }, &thread->timeline);
	fputs("],\n\"weights\":[", stream);
	print_timeline((struct pass){ stream, profile, .prints_weights = true }, &thread->timeline);
	fputs("]}", stream);
}

static char *make_title(const struct profile *profile)
{
	char *title = profile_title(profile);
	char *start = timeline_start_text(profile);
	char *both = alloc_format("%s, from %s", title, start);
	free(title);
	free(start);
	return both;
}

void write_speedscope(FILE *stream, const struct profile *profile)
{
	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",", stream);
	print_member(stream, "exporter", alloc_format("mixedframes@%s", mf_version()));
	fputc(',', stream);
	print_member(stream, "name", make_title(profile));
	fputc(',', stream);
	print_frames(stream, profile);
	fputs(",\n\"profiles\":[", stream);
	size_t written = 0;
	size_t busiest = 0;
	uint64_t most_samples = 0;
	EACH(thread, &profile->threads) {
		if (!thread->count || !thread->timeline.count)
			continue;
		busiest = thread->count > most_samples ? written : busiest;
		most_samples = MAX(most_samples, thread->count);
		fputs(written++ ? ",\n" : "\n", stream);
		print_thread(stream, profile, thread);
	}
	fprintf(stream, "],\n\"activeProfileIndex\":%zu}\n", busiest);
}
