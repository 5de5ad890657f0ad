// chrometrace.c: a timeline in Chrome's trace event format, for Perfetto. Each thread is a track of nested slices.
// Timestamps are microseconds since 1970, so that they can be compared with logs and with other traces.
#include "common/clock.h"
#include "common/text.h"
#include "formats/formats.h"
#include "formats/timeline_view.h"
#include "profile/causes.h"
#include "profile/titles.h"

#include <inttypes.h>
#include <math.h>

// A slice takes 100 to 200 bytes, and a browser has to hold them all. Beyond so many, the shortest are left out.
#define MAX_SLICES 500000
#define LENGTH_CLASSES 64 // class N has the lengths from 2^N microseconds up to twice that

struct writer {
	FILE *stream; // NULL while the slices are only counted
	const struct profile *profile;
	int64_t origin; // the timestamp of the profile's time 0
	size_t slices_by_length[LENGTH_CLASSES];
	int64_t shortest; // of the slices that are written, apart from gaps
};

// One entry of a timeline, as a column of slices: those of its frames, and perhaps a label that says more.
struct column {
	size_t height;
	size_t kept; // how many of the slices go on from the column before
};

static int64_t timestamp(const struct writer *writer, double time)
{
	return writer->origin + llround(time * US_PER_SECOND);
}

static void print_text(const struct writer *writer, const char *key, const char *text)
{
	fprintf(writer->stream, "\"%s\":", key);
	text_print_json(writer->stream, text);
}

// Frees the text.
static void print_made_text(const struct writer *writer, const char *key, char *text)
{
	print_text(writer, key, text);
	free(text);
}

// Starts an event, and leaves it open after a comma.
static void begin_event(const struct writer *writer, char phase, size_t process, pid_t tid, double time)
{
	fprintf(writer->stream, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64 ",", phase,
		writer->profile->processes.items[process].pid, tid, timestamp(writer, time));
}

static void print_name(const struct writer *writer, const char *what, size_t process, pid_t tid, const char *name)
{
	begin_event(writer, 'M', process, tid, 0);
	fprintf(writer->stream, "\"name\":\"%s_name\",\"args\":{", what);
	print_text(writer, "name", name);
	fputs("}}", writer->stream);
}

// The state of the entry's wait; NULL if it is no wait, or if its innermost frame tells the cause already.
static const struct stack_state *wait_of(const struct profile *profile, const struct timeline_entry *entry)
{
	const struct profile_stack *stack = timeline_stack(profile, entry);
	if (!stack || !(stack->state.traits & TRAIT_WAITING))
		return NULL;
	bool has_marker = stack->frames[stack->depth - 1]->function->flags & MF_FRAME_MARKER;
	return stack->state.cause == MF_CAUSE_GIL && has_marker ? NULL : &stack->state;
}

// A profile keeps equal texts at one address.
static bool are_same_wait(const struct stack_state *a, const struct stack_state *b)
{
	return a && b && a->cause == b->cause && a->awaited == b->awaited;
}

// To be freed. One more column, which keeps nothing, follows the last.
static struct column *make_columns(const struct profile *profile, const struct timeline *timeline)
{
	struct column *columns = alloc_zeroed(timeline->count + 1, sizeof *columns);
	struct outline before = { 0 };
	const struct stack_state *wait_before = NULL;
	for (size_t i = 0; i < timeline->count; i++) {
		struct outline outline = timeline_outline(profile, timeline, i);
		const struct stack_state *wait = wait_of(profile, &timeline->items[i]);
		size_t shared = outline_shared_depth(before, outline);
		columns[i].height = outline.depth + (wait || !timeline_stack(profile, &timeline->items[i]));
		columns[i].kept = shared + (shared == before.depth && shared == outline.depth &&
					    are_same_wait(wait_before, wait));
		before = outline;
		wait_before = wait;
	}
	return columns;
}

static void print_frame(const struct writer *writer, const struct function *function)
{
	const char *origin = function_origin(function);
	print_text(writer, "cat",
		   function->category == CATEGORY_LANGUAGE ? function->language :
		   *origin				   ? origin :
							     "other");
	fputc(',', writer->stream);
	print_made_text(writer, "name", profile_function_title(function));
}

static void print_label(const struct writer *writer, const struct timeline_entry *entry)
{
	const struct stack_state *wait = wait_of(writer->profile, entry);
	if (wait) {
		fputs("\"cat\":\"wait\",", writer->stream);
		print_made_text(writer, "name", cause_describe(wait->cause, wait->awaited));
	} else if (entry->kind == TIMELINE_GAP) {
		fputs("\"cat\":\"gap\",\"name\":\"" GAP_LABEL "\",\"args\":{", writer->stream);
		print_text(writer, "reason", entry->reason);
		fputc('}', writer->stream);
	} else {
		fputs("\"cat\":\"left out\",", writer->stream);
		print_text(writer, "name", timeline_left_out_label(writer->profile));
	}
}

// The slice at `level` that runs over the entries from `first` to `last`.
static void add_slice(struct writer *writer, const struct profile_thread *thread, size_t level, size_t first,
		      size_t last)
{
	const struct timeline_entry *entry = &thread->timeline.items[first];
	int64_t length = timestamp(writer, thread->timeline.items[last].end) - timestamp(writer, entry->start);
	if (length <= 0 || (length < writer->shortest && entry->kind != TIMELINE_GAP))
		return;
	if (!writer->stream) {
		writer->slices_by_length[ilogb((double)length)]++;
		return;
	}
	begin_event(writer, 'X', thread->process, thread->tid, entry->start);
	fprintf(writer->stream, "\"dur\":%" PRId64 ",", length);
	struct outline outline = timeline_outline(writer->profile, &thread->timeline, first);
	if (level < outline.depth)
		print_frame(writer, outline.frames[level]->function);
	else
		print_label(writer, entry);
	fputc('}', writer->stream);
}

// A caller comes before its callee, since nothing else tells them apart if they have the same start and length.
static void add_slices(struct writer *writer, const struct profile_thread *thread)
{
	const struct profile *profile = writer->profile;
	const struct timeline *timeline = &thread->timeline;
	struct column *columns = make_columns(profile, timeline);
	for (size_t first = 0; first < timeline->count; first++) {
		// The tracks' names say what root frames would.
		size_t roots = MIN((size_t)profile->has_process_roots + profile->has_thread_roots,
				   timeline_outline(profile, timeline, first).depth);
		for (size_t level = MAX(columns[first].kept, roots); level < columns[first].height; level++) {
			size_t last = first;
			while (columns[last + 1].kept > level)
				last++;
			add_slice(writer, thread, level, first, last);
		}
	}
	free(columns);
}

static void choose_shortest(struct writer *writer)
{
	EACH(thread, &writer->profile->threads)
		add_slices(writer, thread);
	size_t count = 0;
	for (size_t class = LENGTH_CLASSES; class -- > 0 && !writer->shortest;)
		if ((count += writer->slices_by_length[class]) > MAX_SLICES)
			writer->shortest = llround(ldexp(2, (int)class));
}

// Leaves the event's arguments open. The marks also make the trace as long as the recording.
static void begin_mark(const struct writer *writer, const char *name, double time)
{
	fprintf(writer->stream,
		"{\"ph\":\"i\",\"s\":\"g\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64
		",\"cat\":\"recording\",\"name\":\"%s\",\"args\":{",
		writer->profile->processes.items[0].pid, writer->profile->processes.items[0].pid,
		timestamp(writer, time), name);
}

static void print_start(const struct writer *writer)
{
	const struct profile *profile = writer->profile;
	begin_mark(writer, "recording starts", 0);
	print_made_text(writer, "time", timeline_start_text(profile));
	fputc(',', writer->stream);
	print_text(writer, "host", profile->processes.items[0].host ? profile->processes.items[0].host : "");
	fputc(',', writer->stream);
	print_made_text(writer, "summary", profile_summary(profile));
	fputs(",\"warnings\":[", writer->stream);
	EACH(warning, &profile->warnings) {
		fputs(warning == profile->warnings.items ? "" : ",", writer->stream);
		text_print_json(writer->stream, *warning);
	}
	if (writer->shortest) {
		char *warning = alloc_format(
			"to keep the trace small, slices of less than %.3g s are left out; --rotate avoids that",
			(double)writer->shortest / US_PER_SECOND);
		cli_say("%s", warning);
		fprintf(writer->stream, "%s\"%s\"", profile->warnings.count ? "," : "", warning);
		free(warning);
	}
	fputs("]}}", writer->stream);
}

void write_chrometrace(FILE *stream, const struct profile *profile)
{
	struct writer writer = { .profile = profile, .origin = profile->date.tv_sec * (int64_t)US_PER_SECOND };
	writer.origin = timestamp(&writer, (double)profile->date.tv_nsec / NS_PER_SECOND);
	choose_shortest(&writer);
	writer.stream = stream;
	fputs("{\"traceEvents\":[\n", stream);
	print_start(&writer);
	for (size_t i = 0; i < profile->processes.count; i++)
		print_name(&writer, "process", i, profile->processes.items[i].pid,
			   process_info_short_command(&profile->processes.items[i]));
	EACH(thread, &profile->threads) {
		if (thread->timeline.count)
			print_name(&writer, "thread", thread->process, thread->tid,
				   thread->name ? thread->name : "ended");
		add_slices(&writer, thread);
	}
	EACH(reading, &profile->memory) {
		begin_event(&writer, 'C', reading->process, profile->processes.items[reading->process].pid,
			    reading->time);
		fprintf(stream, "\"name\":\"RSS\",\"args\":{\"bytes\":%" PRIu64 "}}", reading->resident_bytes);
	}
	fputs(",\n", stream);
	begin_mark(&writer, "recording ends", profile->stats.seconds);
	fputs("}}\n]}\n", stream);
}
