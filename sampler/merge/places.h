// places.h: where threads are. A place is the part of a stack that stays the same while a thread is stuck there, with
// the manner in which it is there.
#pragma once

#include "dump/stack_view.h"
#include "merge/libraries.h"
#include "merge/steps.h"

enum { PLACE_NO_WAIT = -1 };

struct place {
	struct step *step;
	const char *abnormality; // one of the kept texts; NULL if is_normal
	int wait_kind;		 // enum mf_wait_kind, or PLACE_NO_WAIT
	size_t number;
	enum library_call library; // of its last step
	bool is_restless;	   // its threads run or nap, so a dump catches them anywhere in their loop
	bool is_fleeting;	   // its threads are in the program's code, or in a call that soon returns there
	bool has_timeout;	   // its threads wait, but wake up now and then
	bool is_normal;		   // its threads are not stopped, frozen, dead or deadlocked
	size_t dumps, sleepers;	   // how many dumps have a thread here; how many of those threads were in a sleep
	size_t last_dump;	   // the number of the last dump that was counted
	struct place *same_as;	   // towards the place that stands for its loop; NULL for that one
	char *example;		   // one such thread as text shows it; NULL until one is needed
	const struct member *example_of;
	bool was_shown;
};

// A zeroed struct is empty.
struct places {
	struct steps steps;
	struct texts texts;
	LIST(struct place *) all;
};

struct sighting {
	struct place *place;
	struct step *step; // the place's, or one call deeper in a spin loop
	bool is_first;	   // of its dump's threads at this place
};

// `dump_number` counts from 1.
struct sighting places_find(struct places *places, const struct dump *dump, size_t dump_number,
			    const struct mf_thread *thread, const struct stack *stack);
void places_free(struct places *places);
