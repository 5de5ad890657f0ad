// readable_names PID: for each address of the process that comes on stdin, prints the readable name that a frame there
// would get, or an empty line.
#include "process/process.h"

#include <stdio.h>

int main(int argc, char **argv)
{
	struct mf_process *process;
	if (argc != 2 || mf_process_open((pid_t)strtol(argv[1], NULL, 10), MF_READABLE_NAMES, &process))
		return EXIT_FAILURE;
	char line[sizeof "0x0123456789abcdef\n"];
	while (fgets(line, sizeof line, stdin)) {
		struct mf_native_frame frame = { .pc = strtoull(line, NULL, 0), .interrupted = true };
		const struct mf_site_record *site = mf_sites_native(&process->program.sites, &frame);
		const char *name = site ? mf_site_runtimes_name(site, &process->program.strings) : NULL;
		puts(name ? name : "");
	}
	mf_process_close(process);
	return EXIT_SUCCESS;
}
