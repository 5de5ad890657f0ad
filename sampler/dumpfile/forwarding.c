#include "dumpfile/forwarding.h"

#include "dumpfile/pieces.h"
#include "dumpfile/tags.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SETTING "MIXEDFRAMES_PIECES"
#define DECIMAL 10

static bool counts_several(const char *variable)
{
	const char *value = getenv(variable);
	return value && strtol(value, NULL, DECIMAL) > 1;
}

static bool is_one_of_several_tasks(void)
{
	// SLURM_NTASKS would be set in a batch script too. The shell of `srun --pty` has a terminal to itself.
	return counts_several("OMPI_COMM_WORLD_SIZE") || counts_several("PMI_SIZE") ||
	       (counts_several("SLURM_STEP_NUM_TASKS") && !getenv("SLURM_PTY_PORT"));
}

static bool needs_pieces(const struct shared_options *options)
{
	const char *setting = getenv(SETTING);
	if (setting && *setting) {
		if (strcmp(setting, "0") != 0 && strcmp(setting, "1") != 0)
			cli_usage_error(SETTING " must be 0 or 1, not '%s'", setting);
		return *setting == '1';
	}
	struct stat output;
	return shared_options_choose_processes(options) && is_one_of_several_tasks() &&
	       fstat(STDOUT_FILENO, &output) == 0 && !S_ISREG(output.st_mode);
}

static void write_plain(const char *text)
{
	char *defused;
	size_t size;
	FILE *stream = alloc_open_text(&defused, &size);
	tags_copy_defused(stream, text);
	fclose(stream);
	for (size_t done = 0; done < size && !ferror(stdout); done += TAGS_BLOCK_SIZE) {
		fwrite(defused + done, 1, MIN(size - done, TAGS_BLOCK_SIZE), stdout);
		fflush(stdout);
	}
	free(defused);
}

void forwarding_write(const struct shared_options *options, const char *text, size_t size)
{
	if (needs_pieces(options))
		pieces_write(stdout, text, size);
	else
		write_plain(text);
}

bool forwarding_forbids_failure(const struct shared_options *options)
{
	return shared_options_choose_processes(options) && counts_several("OMPI_COMM_WORLD_SIZE");
}
