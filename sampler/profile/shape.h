// shape.h: makes the profile that one output shows from the whole profile, which a recording or a saved file gives.
#pragma once

#include "profile/profile.h"

struct shape {
	unsigned detail; // enum frame_detail
	bool has_process_roots, has_thread_roots, python_only;
	bool omits_root_frames; // the heading still says which roots were asked for
	unsigned omitted_labels;
	struct mf_view *view;		   // hides frames; may be NULL
	const char *const *thread_choices; // ids or patterns; with none, all threads are kept
	size_t thread_choice_count;
};

// Whether the shape keeps the thread. A pattern matches a name as the shell's do, or stands in it as whole words.
bool shape_keeps_thread(const struct shape *shape, const struct profile_thread *thread);
// To be freed; NULL unless the shape's choice of threads leaves nothing of `whole`.
char *shape_warning(const struct shape *shape, const struct profile *whole);
// `whole` is finished, and has no root frames. The result is finished too, and keeps no reference to `whole`.
struct profile *profile_reshape(const struct profile *whole, const struct shape *shape);
