// subject.h: one process of a recording. Its frames keep their names after its handle is closed.
#pragma once

#include "record/counter.h"

struct subject {
	pid_t pid;
	struct mf_process *process; // NULL once retired
	struct counter counter;
	const struct mf_sample *sample; // of the tick under way
	bool has_ended;

	char *command;			       // the latest, as one line
	char *program_path, *program_build_id; // NULL if not known
	char *runtime;			       // "CPython 3.12.4"; NULL until one is seen
	bool shows_collections;
	const struct mf_runtime_info *runtime_seen;
	struct mf_frame **kept_frames; // by site, once retired
};

// Takes the handle, which is NULL for a command that ended before we could look.
struct subject *subject_create(pid_t pid, struct mf_process *process, enum profile_keeps keeps);
void subject_destroy(struct subject *subject);
// Each catches up with exec. The first is cheap enough for every tick.
void subject_note_runtime(struct subject *subject);
void subject_note_command(struct subject *subject);
void subject_set_command(struct subject *subject, const char *const *words);
// Without the program's directory.
const char *subject_short_command(const struct subject *subject);
// As mf_process_frame, for a site of its profile.
const struct mf_frame *subject_frame(const struct subject *subject, mf_site site);
// Names the profile's frames, which can be slow, and closes the handle.
void subject_retire(struct subject *subject);
