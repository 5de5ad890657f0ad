#include "common/clock.h"
#include "dump/json_members.h"
#include "dump/json_words.h"
#include "dump/stack_view.h"
#include "dump/views.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

static void put_count(FILE *stream, const char *key, uint64_t value)
{
	if (value)
		fprintf(stream, ", \"%s\": %" PRIu64, key, value);
}

static void put_time(FILE *stream, const char *key, double value)
{
	long long milliseconds = llround(value * MS_PER_SECOND);
	time_t seconds = milliseconds / MS_PER_SECOND;
	struct tm parts;
	char text[sizeof "2026-12-31T23:59:59"];
	if (milliseconds > 0 && gmtime_r(&seconds, &parts) && strftime(text, sizeof text, "%FT%T", &parts))
		fprintf(stream, ", \"%s\": \"%s.%03lldZ\"", key, text, milliseconds % MS_PER_SECOND);
}

static void put_address(FILE *stream, const char *key, uint64_t value)
{
	fprintf(stream, ", \"%s\": \"0x%" PRIx64 "\"", key, value);
}

static void put_locals(FILE *stream, const struct mf_variable *locals)
{
	fputs(", \"locals\": {", stream);
	for (const struct mf_variable *variable = locals; variable; variable = variable->next) {
		text_print_json(stream, variable->name);
		fputs(": ", stream);
		text_print_json(stream, variable->value);
		fputs(variable->next ? ", " : "", stream);
	}
	fputs("}, \"arguments\": [", stream);
	for (const struct mf_variable *variable = locals; variable && variable->is_argument;
	     variable = variable->next) {
		fputs(variable == locals ? "" : ", ", stream);
		text_print_json(stream, variable->name);
	}
	fputc(']', stream);
}

// A saved dump keeps the lines that it has.
static void put_source(FILE *stream, struct dump *dump, const struct mf_frame *frame)
{
	if (dump->options->source || dump->saved)
		put_string(stream, "source", dump_source_line(dump, frame));
}

static void put_readable(FILE *stream, struct dump *dump, const struct mf_frame *frame)
{
	struct mf_frame readable = label_readable(frame);
	fputs(", \"readable\": {\"function\": ", stream);
	text_print_json(stream, readable.function);
	put_string(stream, "file", readable.file);
	put_number(stream, "line", readable.line);
	put_source(stream, dump, &readable);
	fputc('}', stream);
}

static void print_frame(FILE *stream, struct dump *dump, const struct stack_line *line)
{
	const struct mf_frame *frame = line->frame;
	fprintf(stream, "{\"kind\": \"%s\"", view_frame_kinds[frame->kind]);
	put_string(stream, "language", frame->language);
	put_string(stream, "function", frame->function);
	put_string(stream, "file", frame->file);
	put_number(stream, "line", frame->line);
	if (frame->readable.function)
		put_readable(stream, dump, frame);
	put_source(stream, dump, frame);
	put_string(stream, "module", frame->module);
	put_string(stream, "build_id", frame->build_id);
	if (frame->module && frame->pc)
		put_address(stream, "module_offset", frame->module_offset);
	if (frame->function_offset && !frame->pc && !frame->function)
		put_address(stream, "function_offset", frame->function_offset);
	if (frame->pc || (frame->kind == MF_FRAME_NATIVE && !frame->module))
		put_address(stream, "pc", frame->pc);
	put_string(stream, "reason", frame->reason);
	for (size_t i = 0; i < COUNT(view_frame_flags); i++)
		put_flag(stream, view_frame_flags[i].key, frame->flags & view_frame_flags[i].flag);
	put_flag(stream, "folded", line->is_folded);
	if (line->locals)
		put_locals(stream, line->locals);
	fputc('}', stream);
}

static void put_frames(FILE *stream, struct dump *dump, struct stack stack)
{
	fputs(", \"frames\": [", stream);
	EACH(line, &stack.lines) {
		fputs(line == stack.lines.items ? "" : ", ", stream);
		print_frame(stream, dump, line);
	}
	fputc(']', stream);
	stack_free(&stack);
}

static void put_descriptors(FILE *stream, const struct mf_wait *wait)
{
	fprintf(stream, ", \"descriptor_count\": %zu, \"descriptors\": [", wait->descriptor_count);
	for (size_t i = 0; i < wait->descriptors_listed; i++) {
		const struct mf_descriptor *descriptor = wait->descriptors[i];
		fprintf(stream, "%s{\"fd\": %d", i ? ", " : "", descriptor->fd);
		put_string(stream, "type", descriptor->type);
		put_string(stream, "name", descriptor->name);
		put_string(stream, "protocol", descriptor->protocol);
		put_string(stream, "local_address", descriptor->local_address);
		put_string(stream, "remote_address", descriptor->remote_address);
		put_number(stream, "peer_pid", descriptor->peer_pid);
		put_string(stream, "text", descriptor->text);
		fputc('}', stream);
	}
	fputc(']', stream);
}

static void put_wait(FILE *stream, const struct mf_wait *wait)
{
	fputs(", \"waits_for\": {\"kind\": ", stream);
	text_print_json(stream, wait->name);
	put_number(stream, "tid", wait->tid);
	put_number(stream, "pid", wait->pid);
	if (wait->address)
		put_address(stream, "address", wait->address);
	put_number(stream, "process", wait->process);
	put_string(stream, "object", wait->object);
	put_string(stream, "variable", wait->variable);
	put_string(stream, "path", wait->path);
	put_string(stream, "text", wait->text);
	put_flag(stream, "inferred", wait->is_inferred);
	put_flag(stream, "owner_gone", wait->owner_is_gone);
	put_flag(stream, "timeout", wait->has_timeout);
	if (wait->descriptor_count)
		put_descriptors(stream, wait);
	fputc('}', stream);
}

static void print_thread(FILE *stream, struct dump *dump, size_t index)
{
	const struct mf_thread *thread = dump->sample->threads[index];
	fprintf(stream, "{\"tid\": %d", thread->tid);
	put_string(stream, "name", dump->names.items[index]);
	put_string(stream, "state", view_state_name(thread->state));
	put_flag(stream, "uninterruptible", thread->uninterruptible);
	put_flag(stream, "frozen", thread->frozen);
	put_string(stream, "syscall", thread->syscall);
	char name[VIEW_SIGNAL_NAME_SIZE];
	put_string(stream, "signal", thread->signal ? view_signal_name(thread->signal, name) : NULL);
	if (thread->has_fault_address)
		put_address(stream, "fault_address", thread->fault_address);
	put_string(stream, "gil", view_gil_states[thread->gil]);
	if (thread->wait)
		put_wait(stream, thread->wait);
	put_count(stream, "cpu_us", thread->cpu_ns / NS_PER_US);
	put_count(stream, "switches", thread->switches);
	put_count(stream, "idle_us", thread->idle_ns / NS_PER_US);
	fprintf(stream, ", \"complete\": %s", thread->complete ? "true" : "false");
	put_frames(stream, dump, stack_of(dump, thread));
	fputc('}', stream);
}

// The start of an object that stands for the task.
static void open_task(FILE *stream, const struct mf_task_stack *task)
{
	fputs("{\"kind\": ", stream);
	text_print_json(stream, task->kind);
	put_string(stream, "name", task->name);
	if (task->address) // release 0.1.0 saved none
		put_address(stream, "address", task->address);
	put_flag(stream, "running", task->is_running);
}

static void put_links(FILE *stream, const char *key, const struct mf_task_link *const *links, size_t count)
{
	if (!count)
		return;
	fprintf(stream, ", \"%s\": [", key);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? ", " : "", stream);
		open_task(stream, links[i]->task);
		put_string(stream, "through", links[i]->through);
		fputc('}', stream);
	}
	fputc(']', stream);
}

static void put_tasks(FILE *stream, struct dump *dump)
{
	fputs(", \"tasks\": [", stream);
	for (size_t i = 0; i < dump->sample->task_count; i++) {
		const struct mf_task_stack *task = dump->sample->tasks[i];
		fputs(i ? ", " : "", stream);
		open_task(stream, task);
		put_links(stream, "awaits", task->awaited, task->awaited_count);
		put_links(stream, "awaited_by", task->awaiters, task->awaiter_count);
		if (task->group_owner) {
			fputs(", \"group_owner\": ", stream);
			open_task(stream, task->group_owner);
			fputc('}', stream);
		}
		put_frames(stream, dump, stack_of_task(dump, task));
		fputc('}', stream);
	}
	fputc(']', stream);
}

static uint64_t longest_stop(const struct mf_sample *sample)
{
	uint64_t longest = 0;
	for (size_t i = 0; i < sample->stop_count; i++)
		longest = sample->stop_ns[i] > longest ? sample->stop_ns[i] : longest;
	return longest;
}

static void put_deadlocks(FILE *stream, const struct mf_sample *sample)
{
	fputs(", \"deadlocks\": [", stream);
	for (size_t i = 0; i < sample->deadlock_count; i++) {
		fputs(i ? ", [" : "[", stream);
		for (size_t member = 0; member < sample->deadlocks[i]->count; member++)
			fprintf(stream, "%s%d", member ? ", " : "", sample->deadlocks[i]->threads[member]->tid);
		fputc(']', stream);
	}
	fputc(']', stream);
}

static void print_cycle(FILE *stream, const struct mf_probable_deadlock *cycle, bool is_first)
{
	fputs(is_first ? "[" : ", [", stream);
	for (size_t i = 0; i < cycle->count; i++) {
		const struct mf_cycle_member *member = cycle->members[i];
		fprintf(stream, "%s{\"pid\": %d, \"tid\": %d}", i ? ", " : "", member->pid, member->tid);
	}
	fputc(']', stream);
}

// This has to be the last member, for view_json_add_cycle.
static void put_probable_deadlocks(FILE *stream, const struct mf_sample *sample)
{
	fputs(", \"probable_deadlocks\": [", stream);
	for (size_t i = 0; i < sample->probable_deadlock_count; i++)
		print_cycle(stream, sample->probable_deadlocks[i], i == 0);
	fputc(']', stream);
}

void view_json_add_cycle(char **line, size_t *size, const struct mf_probable_deadlock *cycle)
{
	static const char ending[] = "]}\n";
	char *old = *line;
	size_t kept = *size - strlen(ending);
	FILE *stream = alloc_open_text(line, size);
	fwrite(old, 1, kept, stream);
	print_cycle(stream, cycle, old[kept - 1] == '[');
	fputs(ending, stream);
	fclose(stream);
	free(old);
}

static void put_identity(FILE *stream, const struct identity *identity)
{
	fprintf(stream, ", \"pid\": %d", identity->pid);
	put_number(stream, "ppid", identity->ppid);
	put_string(stream, "host", identity->host);
	put_time(stream, "time", identity->time);
	put_count(stream, "start_ticks", identity->start_ticks);
	if (identity->rank != DUMP_NO_RANK)
		fprintf(stream, ", \"rank\": %d", identity->rank);
	put_number(stream, "world_size", identity->world_size);
	fputs(", \"command\": [", stream);
	for (size_t i = 0; identity->command[i]; i++) {
		fputs(i ? ", " : "", stream);
		text_print_json(stream, identity->command[i]);
	}
	fputs("], \"runtimes\": [", stream);
	EACH(runtime, &identity->runtimes) {
		fputs(runtime == identity->runtimes.items ? "{\"name\": " : ", {\"name\": ", stream);
		text_print_json(stream, (*runtime)->name);
		put_string(stream, "version", (*runtime)->version);
		if (strcasecmp((*runtime)->title, (*runtime)->name) != 0)
			put_string(stream, "title", (*runtime)->title);
		put_string(stream, "language", (*runtime)->language);
		fputc('}', stream);
	}
	fputc(']', stream);
}

void view_json(FILE *stream, struct dump *dump)
{
	fprintf(stream, "{\"schema\": %d", VIEW_SCHEMA);
	put_identity(stream, &dump->identity);
	put_string(stream, "directory", dump->directory);
	put_string(stream, "abort_message", dump->sample->abort_message);
	fputs(", \"threads\": [", stream);
	for (size_t i = 0; i < dump->sample->thread_count; i++) {
		fputs(i ? ", " : "", stream);
		print_thread(stream, dump, i);
	}
	fputc(']', stream);
	put_flag(stream, "collecting", dump->sample->collecting);
	if (dump->wants & MF_WANT_TASKS)
		put_tasks(stream, dump);
	if (dump->sample->stop_count || dump->sample->running)
		fprintf(stream, ", \"held_us\": %" PRIu64, longest_stop(dump->sample) / NS_PER_US);
	put_deadlocks(stream, dump->sample);
	if (!dump->saved || !dump->saved->lacks_probable_deadlocks)
		put_probable_deadlocks(stream, dump->sample);
	fputs("}\n", stream);
}
