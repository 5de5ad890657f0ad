// native_entries PID LIMIT [ADDRESS...]: prints how many entries were left out, then the entries, then for each ADDRESS
// whether it is the user's code and whether it has the user's lines. Each of these takes one line.
#include "control/native_entries.h"
#include "process/process.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct mf_process *process;
	if (argc < 3 || mf_process_open((pid_t)strtol(argv[1], NULL, 10), 0, &process))
		return EXIT_FAILURE;
	struct mf_program *program = &process->program;
	mf_addresses entries = { 0 };
	// The second answer comes from what was kept of the first.
	size_t limit = strtoul(argv[2], NULL, 10);
	mf_list_native_entries(program, limit, &entries);
	printf("%zu\n", mf_list_native_entries(program, limit, &entries));
	MF_EACH(entry, &entries)
		printf("%#" PRIx64 " ", *entry);
	putchar('\n');
	for (int i = 3; i < argc; i++) {
		uint64_t pc = strtoull(argv[i], NULL, 0);
		printf("%d %d\n", mf_is_users_code(program, pc), mf_author_at(program, pc) == MF_BY_USER);
	}
	mf_vec_free(&entries);
	mf_process_close(process);
	return EXIT_SUCCESS;
}
