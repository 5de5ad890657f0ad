// speedscope.c: a profile for each thread, with its samples in time order.
#include "common/text.h"
#include "formats/formats.h"

// Frees the text.
static void print_member(FILE *stream, const char *key, char *text)
{
	fprintf(stream, "\"%s\":", key);
	text_print_json(stream, text);
	free(text);
}

static void print_frames(FILE *stream, const struct recording *recording)
{
	fputs("\"shared\":{\"frames\":[", stream);
	EACH(entry, &recording->frames.functions) {
		const struct function *function = *entry;
		fputs(function->index ? ",\n{" : "\n{", stream);
		print_member(stream, "name", recording_function_title(function));
		if (*function_origin(function)) {
			fputc(',', stream);
			print_member(stream, "file", alloc_copy(function_origin(function)));
		}
		fputc('}', stream);
	}
	fputs("]}", stream);
}

static void print_stack(FILE *stream, const struct named_stack *stack)
{
	for (size_t depth = 0; depth < stack->depth; depth++)
		fprintf(stream, "%c%zu", depth ? ',' : '[', stack->frames[depth]->function->index);
	fputc(']', stream);
}

static void print_thread(FILE *stream, const struct recording *recording, const struct named_thread *thread)
{
	fputs("{\"type\":\"sampled\",", stream);
	print_member(stream, "name", recording_thread_title(recording, thread));
	fprintf(stream, ",\"unit\":\"seconds\",\"startValue\":0,\"endValue\":%.9g,\"samples\":[",
		(double)thread->count / recording->rate);
	const typeof(thread->thread->timeline) *timeline = &thread->thread->timeline;
	EACH(entry, timeline) {
		fputs(entry == timeline->items ? "\n" : ",\n", stream);
		print_stack(stream, &recording->stacks.items[entry->stack->named]);
	}
	fputs("],\n\"weights\":[", stream);
	EACH(entry, timeline)
		fprintf(stream, "%s%.9g", entry == timeline->items ? "" : ",", (double)entry->ticks / recording->rate);
	fputs("]}", stream);
}

void write_speedscope(FILE *stream, const struct recording *recording)
{
	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",", stream);
	print_member(stream, "exporter", alloc_format("mixedframes@%s", mf_version()));
	fputc(',', stream);
	print_member(stream, "name", subjects_title(recording->subjects));
	fputc(',', stream);
	print_frames(stream, recording);
	fputs(",\n\"profiles\":[", stream);
	size_t busiest = 0;
	for (size_t i = 0; i < recording->threads.count; i++) {
		fputs(i ? ",\n" : "\n", stream);
		print_thread(stream, recording, &recording->threads.items[i]);
		if (recording->threads.items[i].count > recording->threads.items[busiest].count)
			busiest = i;
	}
	fprintf(stream, "],\n\"activeProfileIndex\":%zu}\n", busiest);
}
