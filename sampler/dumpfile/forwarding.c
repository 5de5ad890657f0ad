#include "dumpfile/forwarding.h"

#include "dump/views.h"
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

bool forwarding_is_one_of_several_tasks(void)
{
	// SLURM_NTASKS would be set in a batch script too. The shell of `srun --pty` has a terminal to itself.
	return counts_several("OMPI_COMM_WORLD_SIZE") || counts_several("PMI_SIZE") ||
	       (counts_several("SLURM_STEP_NUM_TASKS") && !getenv("SLURM_PTY_PORT"));
}

bool forwarding_needs_pieces(bool may_choose)
{
	const char *setting = getenv(SETTING);
	if (setting && *setting) {
		if (strcmp(setting, "0") != 0 && strcmp(setting, "1") != 0)
			cli_usage_error(SETTING " must be 0 or 1, not '%s'", setting);
		return *setting == '1';
	}
	struct stat output;
	return may_choose && forwarding_is_one_of_several_tasks() && fstat(STDOUT_FILENO, &output) == 0 &&
	       !S_ISREG(output.st_mode);
}

static void write_blocks(FILE *stream, const char *text, size_t size)
{
	for (size_t done = 0; done < size && !ferror(stream); done += TAGS_BLOCK_SIZE) {
		fwrite(text + done, 1, MIN(size - done, TAGS_BLOCK_SIZE), stream);
		fflush(stream);
	}
}

void forwarding_write_dump(FILE *stream, struct dump *dump, bool in_pieces)
{
	char *text;
	size_t size;
	FILE *memory = alloc_open_text(&text, &size);
	view_json(memory, dump);
	fclose(memory);
	(in_pieces ? pieces_write : write_blocks)(stream, text, size);
	free(text);
}
