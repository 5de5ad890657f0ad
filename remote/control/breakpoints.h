// breakpoints.h: the list of the user's breakpoints and catchpoints, and who has which debug registers. They outlast
// a process, and their places do not.
#pragma once

#include "control/arrivals.h"

// A step, or the look at a frame after a fetch, needs one register that no breakpoint can have.
#define MF_SPARE_REGISTERS 1

struct mf_kept_breakpoint {
	struct mf_breakpoint shown; // owns its request
	struct mf_location location;
	mf_places places;
	MF_VEC(const struct mf_place *) shown_places;
};

// A zeroed set is empty.
struct mf_breakpoints {
	MF_VEC(struct mf_kept_breakpoint *) list;
	int last_number;
	unsigned registers; // that we may use in all
	struct mf_arrivals arrivals;
	uint64_t compiler_return; // where new code will be the result
	bool has_told_of_risk;
};

#define MF_EACH_PLACE(place, set) \
	MF_EACH(kept_, &(set)->list) \
		MF_EACH(place, &(*kept_)->places)

// With no runtime in the scene, the breakpoint is pending.
struct mf_error *mf_breakpoints_add(struct mf_breakpoints *set, const struct mf_scene *scene, const char *request,
				    bool is_catch, const struct mf_breakpoint **ret);
bool mf_breakpoints_delete(struct mf_breakpoints *set, int number);
// Finds places in new code; see mf_find_places. Gives a reason to stop, or NULL.
const char *mf_breakpoints_resolve(struct mf_breakpoints *set, const struct mf_scene *scene, uint64_t root);
// Gives the registers to the places that are still there, if the scene has a runtime.
void mf_breakpoints_share_registers(struct mf_breakpoints *set, const struct mf_scene *scene);
void mf_breakpoints_forget_process(struct mf_breakpoints *set);
void mf_breakpoints_free(struct mf_breakpoints *set);

// How many registers the places have.
unsigned mf_breakpoints_count_registers(const struct mf_breakpoints *set);
