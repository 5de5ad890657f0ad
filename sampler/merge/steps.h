// steps.h: the stacks of all dumps as one tree. A step is a frame without its addresses, under the steps that led to
// it.
#pragma once

#include "dump/dump.h"
#include "merge/texts.h"

struct step {
	struct step *caller; // NULL for the root, which stands for no frame
	size_t depth, number;
	enum mf_frame_kind kind;
	unsigned flags;
	const char *function, *file, *module; // each may be NULL; the file is as text shows it
	int line;
	bool is_users;				     // Python code that is not installed as a library
	bool is_program;			     // see frame_is_program
	void *callees;				     // a tree of steps
	LIST(struct place *) places;		     // that end here
	struct place *loop, *timed_wait, *commonest; // for loops.c
};

// A zeroed struct is empty.
struct steps {
	struct step root;
	LIST(struct step *) all;
};

// Whether a frame is of the program, as against what the program calls. That means Python, or else the language of the
// process's runtime. In a process without a runtime it is all code but the C library's and that of libraries.h.
bool frame_is_program(const struct mf_frame *frame, const struct dump *dump);
// Finds or adds the step for a frame of the dump, which has its readable names.
struct step *steps_enter(struct steps *steps, struct texts *texts, struct step *caller, const struct mf_frame *frame,
			 const struct dump *dump);
void steps_free(struct steps *steps);

// The same call of the same function at another line; NULL if no dump has that.
struct step *step_at_line(const struct step *step, int line);
// The step itself or its nearest caller that is of the program; NULL if there is none.
struct step *step_in_program(struct step *step);
// The step's caller at this depth; the step itself if that is not so deep.
const struct step *step_at_depth(const struct step *step, size_t depth);
// The innermost step that both have.
const struct step *step_shared(const struct step *a, const struct step *b);
bool steps_are_one_function(const struct step *a, const struct step *b);
