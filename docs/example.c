// Prints the stack of each thread of a process. See library.md.
#include <mixedframes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	struct mf_process *process = NULL;
	const struct mf_sample *dump = NULL;
	struct mf_error *error = mf_process_open(argc == 2 ? (pid_t)strtol(argv[1], NULL, 10) : 0, 0, &process);
	if (error || (error = mf_process_dump(process, 0, &dump))) {
		fprintf(stderr, "%s\nusage: example PID\n", mf_error_message(error));
		mf_error_free(error);
		mf_process_close(process);
		return EXIT_FAILURE;
	}
	for (size_t i = 0; i < dump->thread_count; i++) {
		const struct mf_thread *thread = dump->threads[i];
		printf("thread %d\n", thread->tid);
		for (size_t depth = 0; depth < thread->depth; depth++) {
			const struct mf_frame *frame = mf_process_frame(process, thread->sites[depth]);
			for (; frame; frame = frame->inlined_into)
				printf("  %s %s\n", frame->kind == MF_FRAME_PYTHON ? "py" : "  ",
				       frame->function ? frame->function : "?");
		}
	}
	for (const char *notice; (notice = mf_process_next_notice(process));)
		fprintf(stderr, "%s\n", notice);
	mf_process_close(process);
}
