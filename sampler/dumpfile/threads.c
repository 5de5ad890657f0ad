// threads.c: the threads of a saved dump.
#include "dump/json_words.h"
#include "dumpfile/decoder.h"

#include <signal.h>
#include <string.h>

static int decode_signal(struct decoder *decoder, struct json_object *value)
{
	const char *name = json_string(decoder->json, value);
	if (!name)
		return 0;
	char buffer[VIEW_SIGNAL_NAME_SIZE];
	for (int signal = 1; signal < NSIG; signal++)
		if (strcmp(name, view_signal_name(signal, buffer)) == 0)
			return signal;
	// A damaged core can hold any number.
	int number = (int)strtol(name + strnlen(name, strlen("SIG")), NULL, 10);
	if (strcmp(name, view_signal_name(number, buffer)) != 0)
		json_fail(decoder->json, value, "is not a signal such as \"SIGSEGV\"");
	return number;
}

static void decode_thread(struct decoder *decoder, struct json_object *object, struct mf_thread *thread)
{
	struct json *json = decoder->json;
	thread->tid = need_id(decoder, object, "tid");
	thread->state = json_choice(json, json_need(json, object, "state"), view_states, COUNT(view_states));
	thread->uninterruptible = get_flag(decoder, object, "uninterruptible");
	thread->frozen = get_flag(decoder, object, "frozen");
	thread->syscall = get_string(decoder, object, "syscall");
	thread->signal = decode_signal(decoder, json_get(object, "signal"));
	thread->has_fault_address = json_get(object, "fault_address");
	thread->fault_address = get_address(decoder, object, "fault_address");
	thread->gil = json_choice(json, json_get(object, "gil"), view_gil_states, COUNT(view_gil_states));
	thread->wait = decode_wait(decoder, json_get(object, "waits_for"), thread->tid);
	thread->cpu_ns = get_nanoseconds(decoder, object, "cpu_us");
	thread->switches = get_count(decoder, object, "switches");
	thread->idle_ns = get_nanoseconds(decoder, object, "idle_us");
	struct decoded_stack stack = decode_stack(decoder, object, MF_WANT_LOCALS);
	thread->depth = stack.depth;
	thread->sites = stack.sites;
	thread->locals = stack.locals;
	thread->gap_reason = stack.gap_reason;
	thread->complete = json_get(object, "complete") ? get_flag(decoder, object, "complete") : !stack.gap_reason;
}

void decode_threads(struct decoder *decoder, struct json_object *process)
{
	struct json *json = decoder->json;
	struct json_object *list = json_list(json, json_need(json, process, "threads"));
	if (list && !json_count(list))
		json_fail(json, list, "is empty");
	// Before memory is set aside for them all.
	JSON_EACH(object, list)
	json_need(json, object, "frames");
	if (json->error)
		return;
	struct mf_thread *threads = decoder_allocate(decoder, json_count(list), sizeof *threads);
	const struct mf_thread **shown = decoder_allocate(decoder, json_count(list), sizeof(void *));
	decoder->sample->threads = shown;
	pid_t only = decoder->dump->options->tid;
	size_t count = 0;
	JSON_EACH(object, list)
	{
		struct mf_thread *thread = &threads[count++];
		decode_thread(decoder, object, thread);
		const char *name = json_string(json, json_get(object, "name"));
		if (only && thread->tid != only)
			continue;
		shown[decoder->sample->thread_count++] = thread;
		list_push(&decoder->dump->names, alloc_copy(name));
	}
	decode_deadlocks(decoder, process, threads, count);
}
