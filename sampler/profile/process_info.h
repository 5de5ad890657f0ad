// process_info.h: what a profile says about a process, apart from its stacks. Texts are not escaped.
#pragma once

#include "common/list.h"

struct runtime_name {
	char *title, *version; // "CPython" and "3.12.4"
	char *language;	       // NULL for a Python
};

// Owns its texts.
struct process_info {
	pid_t pid;			       // 0 if a saved file does not tell
	char *host;			       // NULL if not known
	char *command;			       // as one line; without a `pid`, the name of the saved file
	char *program_path, *program_build_id; // NULL if not known
	LIST(struct runtime_name) runtimes;    // empty if none was seen
	uint64_t ticks;			       // at which the process was sampled; 0 if not known
};

// Copies the runtime's title, version and language.
void process_info_add_runtime(struct process_info *info, const struct mf_runtime_info *runtime);
// Replaces the runtimes with copies of another process's.
void process_info_copy_runtimes(struct process_info *info, const struct process_info *other);
void process_info_clear_runtimes(struct process_info *info);
struct process_info process_info_copy(const struct process_info *info);
void process_info_free(struct process_info *info);

bool process_info_runs_python(const struct process_info *info);
// That of its first runtime that is no Python, or NULL.
const char *process_info_language(const struct process_info *info);
// A copy of the frame. If the frame is the work of a runtime that is no Python, the copy has that runtime's `language`.
struct mf_frame process_info_attribute(const struct process_info *info, const struct mf_frame *frame);

// The command without the program's directory.
const char *process_info_short_command(const struct process_info *info);
// "Process 4121 and 3 more: python3 serve.py  (CPython 3.12.4)", where `others` is 3. To be freed.
char *process_info_title(const struct process_info *info, size_t others);
