// dump_twice core|pid WHAT: dumps a target twice through one handle, as a program that uses the library may. Prints a
// line for each dump: its counts of running threads and of stops, then each thread's name and wait, apart by tabs.
#include "mixedframes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require_success(struct mf_error *error)
{
	if (error) {
		fprintf(stderr, "%s\n", mf_error_message(error));
		exit(EXIT_FAILURE);
	}
}

static void print_dump(struct mf_process *process)
{
	const struct mf_sample *dump;
	require_success(mf_process_dump(process, 0, &dump));
	printf("%zu running\t%zu stops", dump->running, dump->stop_count);
	for (size_t i = 0; i < dump->thread_count; i++) {
		const struct mf_thread *thread = dump->threads[i];
		const char *name = mf_process_thread_name(process, thread->tid);
		printf("\t%s: %s", name ? name : "", thread->wait ? thread->wait->text : "");
	}
	putchar('\n');
}

int main(int argc, char **argv)
{
	enum { KIND = 1, WHAT, ARGUMENTS };
	if (argc != ARGUMENTS)
		return EXIT_FAILURE;
	struct mf_process *process;
	require_success(strcmp(argv[KIND], "core") == 0 ?
				mf_process_open_core(argv[WHAT], NULL, NULL, 0, &process) :
				mf_process_open((pid_t)strtol(argv[WHAT], NULL, 10), 0, &process));
	print_dump(process);
	print_dump(process);
	mf_process_close(process);
	return EXIT_SUCCESS;
}
