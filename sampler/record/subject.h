// subject.h: a subject is one process of a recording. To retire a subject is to close its handle, but keep the names
// of its frames.
#pragma once

#include "common/viewed.h"
#include "record/counter.h"

struct frame_buffer {
	struct mf_view *view;
	LIST(const struct mf_frame *) frames; // one for each site
	struct viewed_stack viewed;
};

void frame_buffer_free(struct frame_buffer *buffer);

struct subject {
	struct process_info info;   // as last seen
	struct mf_process *process; // NULL once retired
	struct counter counter;
	const struct mf_sample *sample; // of the tick under way
	bool has_ended;
	bool is_named;		       // by the user, and so is no descendant
	struct mf_frame **kept_frames; // by site, once retired
};

// The subject owns the handle, which is NULL for a command that ended before we could open it.
struct subject *subject_create(pid_t pid, struct mf_process *process, enum profile_keeps keeps, double rate);
void subject_destroy(struct subject *subject);
// Both bring `info` up to date after an exec. subject_note_runtimes is cheap enough for every tick.
void subject_note_runtimes(struct subject *subject);
void subject_note_command(struct subject *subject);
void subject_set_command(struct subject *subject, const char *const *words);
// As mf_process_frame, for a site in the subject's counter.
const struct mf_frame *subject_frame(const struct subject *subject, mf_site site);
// Names a stack of the subject's counter, into `buffer`.
void subject_name_stack(const struct subject *subject, const struct counted_stack *stack, struct frame_buffer *buffer);
// Names the counted sites, which can be slow, and closes the handle.
void subject_retire(struct subject *subject);
