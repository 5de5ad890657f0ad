// places.h: from a location to the instructions whose fetch has to be watched.
#pragma once

#include "control/location.h"
#include "control/scene.h"

// More than the debug registers could ever watch, and enough to tell the user what matches.
#define MF_MAX_PLACES 64

// One code object in which a breakpoint can be hit.
struct mf_placed {
	struct mf_place shown; // owns its texts
	uint64_t code, identity, bytecode;
	struct mf_flow flow;
	struct mf_marked entries; // each needs a debug register
	// The one entry is where the body begins, and a loop that comes back there does not count. The prologue is of
	// no use for this: its first instruction may be fetched before the thread has the new frame.
	bool is_call;
	bool is_stand_in; // in the standard library, until the user's function of that name is loaded
	// The last stop was at an entry from which this frame goes on to `passed_entry` without leaving the line.
	uint64_t passing_frame;
	uint32_t passed_entry;
};

typedef MF_VEC(struct mf_placed) mf_places;

// What a search has met, beside places.
struct mf_place_search {
	size_t added; // the last so many places are new
	bool has_met_file;
	bool has_met_class;    // of the name that should be a function's
	bool has_met_standard; // several functions of the standard library, among which the name does not choose
	const char *trouble;   // with some code that matches
};

// Adds the places in `root` and the code that it contains, or with a `root` of 0 in all code. Known ones are left out.
struct mf_place_search mf_find_places(const struct mf_scene *scene, const struct mf_location *location, uint64_t root,
				      mf_places *places);
// Drops those whose code has been freed.
void mf_places_prune(const struct mf_scene *scene, mf_places *places);
void mf_places_free(mf_places *places);
