// process_info.h: what a profile says about a process, apart from its stacks. Texts are not escaped.
#pragma once

#include "common/list.h"

struct runtime_name {
	char *title, *version; // "CPython" and "3.12.4"
};

// Owns its texts.
struct process_info {
	pid_t pid;			       // 0 if a saved file does not tell
	char *host;			       // NULL if not known
	char *command;			       // as one line; without a `pid`, the name of the saved file
	char *program_path, *program_build_id; // NULL if not known
	LIST(struct runtime_name) runtimes;    // empty if no Python was seen
	uint64_t ticks;			       // at which the process was sampled; 0 if not known
};

// Copies the runtime's title and version.
void process_info_add_runtime(struct process_info *info, const struct mf_runtime_info *runtime);
void process_info_clear_runtimes(struct process_info *info);
struct process_info process_info_copy(const struct process_info *info);
void process_info_free(struct process_info *info);

// The command without the program's directory.
const char *process_info_short_command(const struct process_info *info);
// "Process 4121 and 3 more: python3 serve.py  (CPython 3.12.4)", where `others` is 3. To be freed.
char *process_info_title(const struct process_info *info, size_t others);
