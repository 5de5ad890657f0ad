// flame_page.c: a flame graph as one page that needs no other file. page/profile.js says what the data means.
#include "analysis/compare.h"
#include "common/labels.h"
#include "common/text.h"
#include "formats/formats.h"
#include "formats/palette.h"
#include "profile/titles.h"

#include <inttypes.h>
#include <math.h>

// Joins the files of formats/page, whose names are separated by commas, into one string.
#define EMBED(name, files) \
	__asm__(".pushsection .rodata\n" #name ":\n.irp file," files \
		"\n.incbin \"formats/page/\\file\"\n.endr\n.byte 0\n.popsection"); \
	extern const char name[] __attribute__((visibility("hidden"))) // NOLINT(bugprone-macro-parentheses)

EMBED(flame_page_markup, "markup.html");
// Each script uses only those before it.
EMBED(flame_page_script, "profile.js,address.js,labels.js,tree.js,zoom.js,search.js,change.js,colours.js,text.js,"
			 "graph.js,header.js,footer.js,main.js");

// Prints the escaped text as a JSON string. Inside a script element, '<' must be escaped too.
static void print_string(FILE *stream, const char *text)
{
	char *escaped = text_escape(text);
	fputc('"', stream);
	for (const char *next = escaped; *next; next++) {
		if (*next == '<' || *next == '"' || *next == '\\')
			fprintf(stream, "\\u%04x", *next);
		else
			fputc_unlocked(*next, stream);
	}
	fputc('"', stream);
	free(escaped);
}

// Frees the text.
static void print_after(FILE *stream, const char *before, char *text)
{
	fputs(before, stream);
	print_string(stream, text);
	free(text);
}

// With all its digits, so that the script judges a change exactly as the report does. JSON has no infinity.
static void print_number(FILE *stream, const char *before, double number)
{
	fprintf(stream, "%s%.17g", before, isfinite(number) ? number : 0);
}

static void print_split(FILE *stream, const struct profile *profile, const struct split *split)
{
	bool is_known = profile->has_states && split_has_runtime(split) && !profile->python_only;
	print_after(stream, ",\"split\":", is_known ? split_describe_code(split) : alloc_copy(""));
}

static void print_heading(FILE *stream, const struct profile *profile)
{
	print_after(stream, "\"whole\":{\"title\":", profile_title(profile));
	print_split(stream, profile, &profile->split);
	print_after(stream, "},\"summary\":", profile_summary(profile));
	print_after(stream, ",\"origin\":", profile_origin(profile));
	print_after(stream, ",\"mode\":", alloc_copy(profile->rate > 0 ? label_mode(profile->mode) : ""));
	print_number(stream, ",\"sampleSeconds\":", profile_sample_seconds(profile));
	fprintf(stream, ",\"rootLevels\":%d,\"warnings\":[", profile->has_process_roots + profile->has_thread_roots);
	EACH(warning, &profile->warnings)
		print_after(stream, warning == profile->warnings.items ? "" : ",", alloc_copy(*warning));
	fputc(']', stream);
}

static void print_constants(FILE *stream, const char *language)
{
	print_after(stream, ",\n\"emptyStack\":", alloc_copy(EMPTY_STACK_LABEL));
	fprintf(stream, ",\"root\":%d,\"guessed\":%d,\"approximate\":%d,\"palette\":[", CATEGORY_ROOT, MF_FRAME_GUESSED,
		MF_FRAME_LINE_APPROXIMATE);
	for (enum category category = 0; category < CATEGORIES; category++) {
		print_after(stream, category ? ",[" : "[", palette_title(category, language));
		fprintf(stream, ",%d,%d]", palette[category].hue, palette[category].saturation);
	}
	fputc(']', stream);
}

// A box can hold both threads and tasks, so the page has one rule for both: the threads' least change, and the greater
// noise.
static void print_side(FILE *stream, const struct side *side)
{
	fprintf(stream, "\"samples\":%" PRIu64,
		side->busy[side->busy[COMPARED_THREADS] ? COMPARED_THREADS : COMPARED_TASKS]);
	print_number(stream, ",\"worth\":", side->worth);
	print_number(stream, ",\"samplesInLook\":",
		     MAX(side->samples_in_look[COMPARED_THREADS], side->samples_in_look[COMPARED_TASKS]));
}

static void print_comparison(FILE *stream, const struct comparison *comparison)
{
	static const char *const units[] = { [UNIT_SECONDS] = "seconds", [UNIT_LOAD] = "load", [UNIT_SHARE] = "share" };
	fprintf(stream, ",\n\"comparison\":{\"unit\":\"%s\"", units[comparison->unit]);
	print_number(stream, ",\"minDeviations\":", COMPARE_MIN_DEVIATIONS);
	print_number(stream, ",\"minShareOfWhole\":", COMPARE_MIN_SHARE_OF_WHOLE);
	print_number(stream, ",\"minShareOfPart\":", COMPARE_MIN_SHARE_OF_PART);
	fputs(",\"now\":{", stream);
	print_side(stream, &comparison->now);
	fputs("},\"base\":{", stream);
	print_side(stream, &comparison->base);
	print_after(stream, ",\"title\":", alloc_copy(comparison->base_title));
	print_after(stream, ",\"origin\":", alloc_copy(comparison->base_origin));
	print_after(stream, ",\"summary\":", alloc_copy(comparison->base_summary));
	fputs("}}", stream);
}

static void print_processes(FILE *stream, const struct profile *profile)
{
	struct split *splits = alloc_zeroed(profile->processes.count, sizeof *splits);
	EACH(stack, &profile->stacks)
		split_add(&splits[profile->threads.items[stack->thread].process], profile_process_of(profile, stack),
			  &stack->state, stack->measures.count);
	fputs(",\n\"processes\":[", stream);
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct process_info *process = &profile->processes.items[i];
		fprintf(stream, "%s{\"count\":%" PRIu64, i ? ",\n" : "", splits[i].samples);
		print_after(stream, ",\"name\":", profile_process_name(profile, process));
		print_after(stream, ",\"title\":", process_info_title(process, 0));
		print_split(stream, profile, &splits[i]);
		fputc('}', stream);
	}
	fputc(']', stream);
	free(splits);
}

static void print_threads(FILE *stream, const struct profile *profile)
{
	struct split *splits = alloc_zeroed(profile->threads.count, sizeof *splits);
	EACH(stack, &profile->stacks)
		split_add(&splits[stack->thread], profile_process_of(profile, stack), &stack->state,
			  stack->measures.count);
	fputs(",\n\"threads\":[", stream);
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.items[i];
		fprintf(stream, "%s{\"count\":%" PRIu64 ",\"process\":%zu,\"tid\":%d", i ? ",\n" : "", thread->count,
			thread->process, thread->tid);
		print_after(stream, ",\"name\":", profile_thread_name(thread));
		print_after(stream, ",\"title\":", profile_thread_title(profile, thread));
		print_split(stream, profile, &splits[i]);
		fputc('}', stream);
	}
	fputc(']', stream);
	free(splits);
}

static bool stays_with_python_only(const struct function *function)
{
	return function->category == CATEGORY_PYTHON || function->category == CATEGORY_ROOT ||
	       function->flags & MF_FRAME_MARKER;
}

static void print_frames(FILE *stream, const struct frames *frames)
{
	fputs(",\n\"functions\":[", stream);
	EACH(entry, &frames->functions) {
		const struct function *function = *entry;
		print_after(stream, function->index ? ",\n[" : "[", profile_function_title(function));
		print_after(stream, ",", alloc_copy(function_origin(function)));
		fprintf(stream, ",%d,%d", function->category, stays_with_python_only(function));
		if (function->file && function->file != function_origin(function))
			print_after(stream, ",", alloc_copy(function->file));
		fputc(']', stream);
	}
	fputs("],\n\"frames\":[", stream);
	EACH(entry, &frames->all) {
		const struct frame *frame = *entry;
		fprintf(stream, "%s[%zu,%d,%d,%u]", frame->index ? "," : "", frame->function->index, frame->line,
			frame_category(frame), frame->flags);
	}
	fputc(']', stream);
}

static void print_stacks(FILE *stream, const struct profile *profile)
{
	fputs(",\n\"stacks\":[", stream);
	const struct profile_stack *previous = NULL;
	EACH(stack, &profile->stacks) {
		size_t shared = 0;
		while (previous && shared < previous->depth && shared < stack->depth &&
		       previous->frames[shared] == stack->frames[shared])
			shared++;
		fprintf(stream, "%s%zu,%" PRIu64 ",%" PRIu64 ",%zu,%zu", previous ? ",\n" : "", stack->thread,
			stack->measures.count, stack->measures.base_count, stack->depth, shared);
		for (size_t depth = shared; depth < stack->depth; depth++)
			fprintf(stream, ",%zu", stack->frames[depth]->index);
		previous = stack;
	}
	fputc(']', stream);
}

void write_flame_page(FILE *stream, const struct profile *profile)
{
	fputs(flame_page_markup, stream);
	fputs("<script id=\"data\" type=\"application/json\">{", stream);
	print_heading(stream, profile);
	print_constants(stream, frames_language(&profile->frames));
	if (profile->comparison)
		print_comparison(stream, profile->comparison);
	print_processes(stream, profile);
	print_threads(stream, profile);
	print_frames(stream, &profile->frames);
	print_stacks(stream, profile);
	fprintf(stream, "}</script>\n<script>\n\"use strict\";\n%s</script>\n", flame_page_script);
}
