#include "dump/service_threads.h"

#include "common/colours.h"
#include "common/text.h"

#define LINE_WIDTH 100

static bool has_virtual_machine(const struct identity *identity)
{
	EACH(runtime, &identity->runtimes)
		if ((*runtime)->language)
			return true;
	return false;
}

// For a lock or a condition, with nothing more to say about it.
static bool only_waits(const struct mf_thread *thread)
{
	return thread->state == MF_THREAD_BLOCKED && text_compare(thread->syscall, "futex") == 0 && !thread->wait &&
	       !thread->gil && !thread->signal && !thread->uninterruptible && thread->complete;
}

// The runtime's module in which the thread starts; NULL if it starts elsewhere, or runs a program's code.
static const char *home_of(const struct dump *dump, const struct mf_thread *thread)
{
	const struct mf_frame *frame = NULL;
	for (size_t i = 0; i < thread->depth; i++) {
		frame = dump_frame(dump, thread->sites[i]);
		if (frame->kind != MF_FRAME_NATIVE)
			return NULL;
	}
	return frame && frame->flags & MF_FRAME_INTERPRETER ? frame->module : NULL;
}

bool service_threads_take(struct service_threads *threads, const struct dump *dump, size_t index)
{
	const struct options *options = dump->options;
	const struct mf_thread *thread = dump->sample->threads[index];
	if (options->no_group || options->tid || options->shared.flags & MF_ALL_FRAMES ||
	    !has_virtual_machine(&dump->identity) || !only_waits(thread))
		return false;
	const char *module = home_of(dump, thread);
	if (!module || (threads->module && strcmp(module, threads->module) != 0))
		return false;
	threads->module = module;
	list_push(&threads->group.members, index);
	return true;
}

void service_threads_print(FILE *stream, const struct service_threads *threads, const struct dump *dump)
{
	size_t count = threads->group.members.count;
	if (!count)
		return;
	fputc('\n', stream);
	colour_start(stream, dump->options->coloured, COLOUR_BOLD);
	fprintf(stream, "%zu thread%s of ", count, count == 1 ? "" : "s");
	text_print(stream, threads->module);
	colour_end(stream, dump->options->coloured);
	fputs(": blocked in futex; --no-group shows their stacks", stream);
	int column = LINE_WIDTH;
	EACH(member, &threads->group.members) {
		const char *name = dump->names.items[*member];
		pid_t tid = dump->sample->threads[*member]->tid;
		char *entry = name ? alloc_format("  %d \"%s\"", tid, name) : alloc_format("  %d", tid);
		if (column + text_print(NULL, entry) > LINE_WIDTH) {
			fputc('\n', stream);
			column = 0;
		}
		column += text_print(stream, entry);
		free(entry);
	}
	fputc('\n', stream);
}
