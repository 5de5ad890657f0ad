// speedscope.c: each thread's samples in time order, for speedscope.
#include "common/text.h"
#include "formats/formats.h"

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
		if (frame->line)
			fprintf(stream, ",\"line\":%d", frame->line);
		fputc('}', stream);
	}
	fputs("]}", stream);
}

static void print_stack(FILE *stream, const struct profile_stack *stack)
{
	for (size_t depth = 0; depth < stack->depth; depth++)
		fprintf(stream, "%c%zu", depth ? ',' : '[', stack->frames[depth]->index);
	fputc(']', stream);
}

static void print_thread(FILE *stream, const struct profile *profile, const struct profile_thread *thread)
{
	fputs("{\"type\":\"sampled\",", stream);
	print_member(stream, "name", profile_thread_title(profile, thread));
	fprintf(stream, ",\"unit\":\"seconds\",\"startValue\":0,\"endValue\":%.9g,\"samples\":[",
		(double)thread->count / profile->rate);
	EACH(entry, &thread->timeline) {
		fputs(entry == thread->timeline.items ? "\n" : ",\n", stream);
		print_stack(stream, &profile->stacks.items[entry->stack]);
	}
	fputs("],\n\"weights\":[", stream);
	EACH(entry, &thread->timeline)
		fprintf(stream, "%s%.9g", entry == thread->timeline.items ? "" : ",",
			(double)entry->ticks / profile->rate);
	fputs("]}", stream);
}

void write_speedscope(FILE *stream, const struct profile *profile)
{
	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",", stream);
	print_member(stream, "exporter", alloc_format("mixedframes@%s", mf_version()));
	fputc(',', stream);
	print_member(stream, "name", profile_title(profile));
	fputc(',', stream);
	print_frames(stream, profile);
	fputs(",\n\"profiles\":[", stream);
	size_t busiest = 0;
	for (size_t i = 0; i < profile->threads.count; i++) {
		fputs(i ? ",\n" : "\n", stream);
		print_thread(stream, profile, &profile->threads.items[i]);
		if (profile->threads.items[i].count > profile->threads.items[busiest].count)
			busiest = i;
	}
	fprintf(stream, "],\n\"activeProfileIndex\":%zu}\n", busiest);
}
