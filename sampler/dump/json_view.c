#include "common/text.h"
#include "dump/views.h"

#include <inttypes.h>

#define SCHEMA 1

// These write a member after an earlier one, and leave out what is not known.

static void put_string(FILE *stream, const char *key, const char *value)
{
	if (!value)
		return;
	fprintf(stream, ", \"%s\": ", key);
	text_print_json(stream, value);
}

static void put_flag(FILE *stream, const char *key, bool value)
{
	if (value)
		fprintf(stream, ", \"%s\": true", key);
}

static void put_address(FILE *stream, const char *key, uint64_t value)
{
	fprintf(stream, ", \"%s\": \"0x%" PRIx64 "\"", key, value);
}

static void print_frame(FILE *stream, const struct mf_frame *frame)
{
	static const char *const kinds[] = {
		[MF_FRAME_NATIVE] = "native",
		[MF_FRAME_PYTHON] = "python",
		[MF_FRAME_JIT] = "jit",
		[MF_FRAME_GAP] = "gap",
	};
	fprintf(stream, "{\"kind\": \"%s\"", kinds[frame->kind]);
	put_string(stream, "function", frame->function);
	put_string(stream, "file", frame->file);
	if (frame->line)
		fprintf(stream, ", \"line\": %d", frame->line);
	put_string(stream, "module", frame->module);
	if (frame->module && frame->pc)
		put_address(stream, "module_offset", frame->module_offset);
	if (frame->pc || (frame->kind == MF_FRAME_NATIVE && !frame->module))
		put_address(stream, "pc", frame->pc);
	put_string(stream, "reason", frame->reason);
	put_flag(stream, "inlined", frame->flags & MF_FRAME_INLINED);
	put_flag(stream, "guessed", frame->flags & MF_FRAME_GUESSED);
	put_flag(stream, "jit", frame->flags & MF_FRAME_JIT_RUN);
	put_flag(stream, "line_approximate", frame->flags & MF_FRAME_LINE_APPROXIMATE);
	put_flag(stream, "signal", frame->flags & MF_FRAME_SIGNAL);
	fputc('}', stream);
}

static void print_thread(FILE *stream, struct mf_process *process, const struct mf_thread *thread)
{
	fprintf(stream, "{\"tid\": %d", thread->tid);
	put_string(stream, "name", mf_process_thread_name(process, thread->tid));
	put_string(stream, "state", view_state_name(thread->state));
	put_string(stream, "syscall", thread->syscall);
	char name[VIEW_SIGNAL_NAME_SIZE];
	put_string(stream, "signal", thread->signal ? view_signal_name(thread->signal, name) : NULL);
	if (thread->has_fault_address)
		put_address(stream, "fault_address", thread->fault_address);
	put_string(stream, "gil", thread->gil == MF_GIL_HELD ? "held" : NULL);
	fprintf(stream, ", \"complete\": %s, \"frames\": [", thread->complete ? "true" : "false");
	const char *separator = "";
	for (size_t i = 0; i < thread->depth; i++) {
		for (const struct mf_frame *frame = mf_process_frame(process, thread->sites[i]); frame;
		     frame = frame->inlined_into) {
			fputs(separator, stream);
			print_frame(stream, frame);
			separator = ", ";
		}
	}
	fputs("]}", stream);
}

void view_json(FILE *stream, struct mf_process *process, const struct mf_sample *dump)
{
	fprintf(stream, "{\"schema\": %d, \"pid\": %d, \"command\": [", SCHEMA, mf_process_pid(process));
	const char *const *command = mf_process_command(process);
	for (size_t i = 0; command[i]; i++) {
		fputs(i ? ", " : "", stream);
		text_print_json(stream, command[i]);
	}
	fputs("], \"runtimes\": [", stream);
	const struct mf_runtime_info *runtime;
	for (size_t i = 0; (runtime = mf_process_runtime(process, i)); i++) {
		fprintf(stream, "%s{\"name\": \"%s\"", i ? ", " : "", runtime->name);
		put_string(stream, "version", runtime->version);
		fputc('}', stream);
	}
	fputs("], \"threads\": [", stream);
	for (size_t i = 0; i < dump->thread_count; i++) {
		fputs(i ? ", " : "", stream);
		print_thread(stream, process, dump->threads[i]);
	}
	fputs("]}\n", stream);
}
