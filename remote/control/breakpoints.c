#include "control/breakpoints.h"

#define MAX_BREAKPOINTS 1000
#define PLACES_IN_A_MESSAGE 5

static void free_breakpoint(struct mf_kept_breakpoint *kept)
{
	free((char *)kept->shown.request);
	mf_location_free(&kept->location);
	mf_places_free(&kept->places);
	mf_vec_free(&kept->shown_places);
	free(kept);
}

static unsigned capacity(const struct mf_breakpoints *set)
{
	return set->registers - MF_MIN(set->registers, MF_SPARE_REGISTERS);
}

// Code that is not loaded yet will need one at least.
static unsigned registers_wanted(const struct mf_kept_breakpoint *kept)
{
	unsigned count = 0;
	MF_EACH(place, &kept->places)
		count += place->shown.registers;
	return kept->shown.is_catch ? 0 : MF_MAX(count, 1);
}

unsigned mf_breakpoints_count_registers(const struct mf_breakpoints *set)
{
	unsigned count = 0;
	MF_EACH_PLACE(place, set)
		count += place->shown.is_watched ? place->shown.registers : 0;
	return count;
}

void mf_breakpoints_share_registers(struct mf_breakpoints *set, const struct mf_scene *scene)
{
	MF_EACH(kept, &set->list)
		if (scene->runtime)
			mf_places_prune(scene, &(*kept)->places);
	// A place that has its registers keeps them, as long as there are enough.
	unsigned left = capacity(set);
	MF_EACH_PLACE(place, set) {
		place->shown.is_watched &= place->shown.registers <= left;
		left -= place->shown.is_watched ? place->shown.registers : 0;
	}
	MF_EACH_PLACE(place, set) {
		if (!place->shown.is_watched && place->shown.registers <= left) {
			place->shown.is_watched = true;
			left -= place->shown.registers;
		}
	}
	MF_EACH(each, &set->list) {
		struct mf_kept_breakpoint *kept = *each;
		kept->shown_places.count = 0;
		MF_EACH(place, &kept->places)
			(void)mf_vec_push(&kept->shown_places, &place->shown);
		kept->shown.places = kept->shown_places.items;
		kept->shown.place_count = kept->shown_places.count;
	}
}

// To be freed.
static char *explain_need(const struct mf_kept_breakpoint *kept)
{
	if (kept->places.count <= 1)
		return mf_strdup(registers_wanted(kept) > 1 ? ", as execution can come to that line in so many ways" :
							      "");
	char *text =
		mf_format(", as it is in%s", kept->places.count > PLACES_IN_A_MESSAGE ? " many places, such as" : "");
	for (size_t i = 0; text && i < MF_MIN(kept->places.count, PLACES_IN_A_MESSAGE); i++) {
		const struct mf_place *place = &kept->places.items[i].shown;
		char *longer =
			mf_format("%s%s %s at %s:%d", text, i ? "," : "", place->function, place->file, place->line);
		free(text);
		text = longer;
	}
	return text;
}

static struct mf_error *check_room(const struct mf_breakpoints *set, const struct mf_kept_breakpoint *kept)
{
	unsigned taken = 0;
	MF_EACH(other, &set->list)
		taken += registers_wanted(*other);
	unsigned left = capacity(set) - MF_MIN(taken, capacity(set));
	unsigned wanted = registers_wanted(kept);
	if (wanted <= left)
		return NULL;
	char *need = explain_need(kept);
	struct mf_error *error = mf_error_new(
		MF_UNSUPPORTED,
		"%s needs %s%u of the CPU's debug registers%s. Python breakpoints can have %u, and %u %s left. %s",
		kept->shown.request, kept->places.count == MF_MAX_PLACES ? "at least " : "", wanted, need ? need : "",
		capacity(set), left, left == 1 ? "is" : "are",
		kept->places.count > 1 && kept->location.function ? "Name its class, module or file too" :
		taken && wanted <= capacity(set)		  ? "Delete one first" :
								    "Choose another line");
	free(need);
	return error;
}

static void tell_of_risk(struct mf_breakpoints *set, const struct mf_scene *scene)
{
	const char *risk = set->has_told_of_risk ? NULL : scene->ops->risk(scene->runtime);
	if (risk)
		mf_notice(scene->notices, "Python breakpoints may be missed: %s", risk);
	set->has_told_of_risk |= risk != NULL;
}

static void tell_of_absence(const struct mf_scene *scene, const struct mf_kept_breakpoint *kept,
			    struct mf_place_search search)
{
	const struct mf_location *location = &kept->location;
	if (search.has_met_class)
		mf_notice(scene->notices, "%s is a class; name one of its methods, as in %s.__init__",
			  location->function, kept->shown.request);
	else if (search.has_met_standard)
		mf_notice(scene->notices,
			  "the standard library has several functions %s; to stop in one, name its module or class too",
			  location->function);
	else if (search.has_met_file && location->function)
		mf_notice(scene->notices, "%s is loaded, but has no function %s", location->file, location->function);
	else if (search.has_met_file)
		mf_notice(scene->notices, "%s is loaded, but none of its code that can still run has line %d",
			  location->file, location->line);
}

static struct mf_error *place_new(struct mf_breakpoints *set, const struct mf_scene *scene,
				  struct mf_kept_breakpoint *kept)
{
	struct mf_error *error = mf_location_parse(kept->shown.request, &kept->location);
	if (error || (error = check_room(set, kept)) || !scene->runtime)
		return error;
	struct mf_place_search search = mf_find_places(scene, &kept->location, 0, &kept->places);
	if (search.trouble && !kept->places.count)
		return mf_error_new(MF_UNSUPPORTED, "cannot stop at %s: %s", kept->shown.request, search.trouble);
	if ((error = check_room(set, kept)))
		return error;
	if (!kept->places.count)
		tell_of_absence(scene, kept, search);
	set->has_told_of_risk = false;
	tell_of_risk(set, scene);
	return NULL;
}

static struct mf_error *check_class_name(struct mf_kept_breakpoint *kept)
{
	struct mf_error *error = mf_location_parse(kept->shown.request, &kept->location);
	if (!error && !kept->location.file)
		return NULL;
	mf_error_free(error);
	return mf_error_new(MF_BAD_DATA, "\"%s\" is not the name of a class", kept->shown.request);
}

struct mf_error *mf_breakpoints_add(struct mf_breakpoints *set, const struct mf_scene *scene, const char *request,
				    bool is_catch, const struct mf_breakpoint **ret)
{
	if (set->list.count >= MAX_BREAKPOINTS)
		return mf_error_new(MF_UNSUPPORTED, "there can be %d breakpoints at most", MAX_BREAKPOINTS);
	struct mf_kept_breakpoint *kept = mf_calloc(1, sizeof *kept);
	if (!kept)
		return mf_error_no_memory();
	kept->shown = (struct mf_breakpoint){ set->last_number + 1, is_catch, .request = mf_strdup(request) };
	struct mf_error *error = !kept->shown.request ? mf_error_no_memory() :
				 is_catch	      ? check_class_name(kept) :
							place_new(set, scene, kept);
	if (!error && !mf_vec_push(&set->list, kept))
		error = mf_error_no_memory();
	if (error) {
		free_breakpoint(kept);
		return error;
	}
	set->last_number++;
	// No place is checked here: if the search was interrupted, every read fails.
	mf_breakpoints_share_registers(set, &(struct mf_scene){ .notices = scene->notices });
	*ret = &kept->shown;
	return NULL;
}

bool mf_breakpoints_delete(struct mf_breakpoints *set, int number)
{
	size_t count = 0;
	MF_EACH(kept, &set->list) {
		if ((*kept)->shown.number == number)
			free_breakpoint(*kept);
		else
			set->list.items[count++] = *kept;
	}
	bool was_there = count < set->list.count;
	set->list.count = count;
	return was_there;
}

const char *mf_breakpoints_resolve(struct mf_breakpoints *set, const struct mf_scene *scene, uint64_t root)
{
	const char *reason = NULL;
	MF_EACH(each, &set->list) {
		struct mf_kept_breakpoint *kept = *each;
		if (kept->shown.is_catch)
			continue;
		mf_places_prune(scene, &kept->places);
		struct mf_place_search search = mf_find_places(scene, &kept->location, root, &kept->places);
		mf_breakpoints_share_registers(set, scene);
		if (search.trouble && !kept->places.count)
			mf_notice(scene->notices, "cannot stop at %s: %s", kept->shown.request, search.trouble);
		else if (!kept->places.count)
			tell_of_absence(scene, kept, search);
		for (size_t i = kept->places.count - search.added; i < kept->places.count; i++) {
			const struct mf_place *place = &kept->places.items[i].shown;
			if (place->is_watched)
				continue;
			mf_notice(scene->notices,
				  "too few debug registers are left for breakpoint %d in %s at %s:%d, which needs %u",
				  kept->shown.number, place->function, place->file, place->line, place->registers);
			reason = "A breakpoint in new code is not watched, until another one is deleted";
		}
		// Not sooner: an interpreter that is still starting has not read its options.
		if (search.added)
			tell_of_risk(set, scene);
	}
	return reason;
}

void mf_breakpoints_forget_process(struct mf_breakpoints *set)
{
	MF_EACH(kept, &set->list) {
		mf_places_free(&(*kept)->places);
		(*kept)->shown.place_count = 0;
	}
	*set = (struct mf_breakpoints){ set->list, set->last_number, .registers = set->registers };
}

void mf_breakpoints_free(struct mf_breakpoints *set)
{
	MF_EACH(kept, &set->list)
		free_breakpoint(*kept);
	mf_vec_free(&set->list);
}
