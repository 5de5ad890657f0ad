#include "control/places.h"

#include <sys/stat.h>
#include <unistd.h>

struct finder {
	const struct mf_scene *scene;
	const struct mf_location *location;
	struct mf_place_search result;
	mf_places exact;    // the line has code here
	mf_places calls;    // the function is the one that is named, or its `def` or docstring is on the line
	mf_places nearest;  // at most one: the innermost code around a line that has none
	mf_places standard; // functions of the standard library that the location names without their module
	int nearest_first_line;
	struct mf_flow flow;
};

static void free_place(struct mf_placed *place)
{
	free((char *)place->shown.function);
	free((char *)place->shown.file);
	mf_vec_free(&place->flow.list);
}

void mf_places_free(mf_places *places)
{
	MF_EACH(place, places)
		free_place(place);
	mf_vec_free(places);
}

// Takes the finder's flow. False if execution never arrives at the line.
static bool add_place(struct finder *finder, mf_places *places, const struct mf_found_code *code, int line)
{
	const struct mf_scene *scene = finder->scene;
	struct mf_marked entries = mf_flow_entries(&finder->flow, line);
	bool is_call = places == &finder->calls || places == &finder->standard;
	if (!line || !entries.count)
		return false;
	if (is_call)
		entries.count = 1;
	struct mf_placed place = {
		{ mf_strdup(code->name), mf_strdup(code->file), line, .registers = (unsigned)entries.count },
		code->address,
		scene->ops->identify_code(scene->runtime, code->address),
		code->bytecode,
		finder->flow,
		entries,
		.is_call = is_call,
		.is_stand_in = places == &finder->standard,
	};
	place.entries.count = MF_MIN(entries.count, MF_MAX_MARKED);
	finder->flow = (struct mf_flow){ 0 };
	if (!place.shown.function || !place.shown.file || places->count >= MF_MAX_PLACES || !mf_vec_push(places, place))
		free_place(&place);
	return true;
}

static void consider_for_line(struct finder *finder, const struct mf_found_code *code)
{
	int line = finder->location->line;
	int first = mf_flow_first_line(&finder->flow);
	int next = mf_flow_line_from(&finder->flow, line);
	if (code->kind == MF_CODE_FUNCTION && (line == code->first_line || (line < first && next == first))) {
		add_place(finder, &finder->calls, code, first);
	} else if (next == line) {
		add_place(finder, &finder->exact, code, line);
	} else if (next && code->first_line >= finder->nearest_first_line) {
		mf_places outer = finder->nearest;
		finder->nearest = (mf_places){ 0 };
		if (add_place(finder, &finder->nearest, code, next)) {
			finder->nearest_first_line = code->first_line;
			mf_places_free(&outer);
		} else {
			finder->nearest = outer;
		}
	}
}

static bool identify_file(struct mf_target *target, const char *path, struct stat *ret)
{
	int fd = target->ops->open_path(target, path, 0);
	bool is_known = fd >= 0 && fstat(fd, ret) == 0;
	if (fd >= 0)
		close(fd);
	return is_known;
}

// Python keeps the path by which it came to a file, which may lead through a symbolic link to a directory.
static bool is_same_file(struct mf_target *target, const char *wanted, const char *path)
{
	struct stat ours;
	struct stat theirs;
	return wanted[0] == '/' && path[0] == '/' && strcmp(basename(wanted), basename(path)) == 0 &&
	       identify_file(target, wanted, &ours) && identify_file(target, path, &theirs) &&
	       ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

static bool wants_file(void *arg, const struct mf_found_code *code)
{
	struct finder *finder = arg;
	bool matches = mf_location_has_file(finder->location, code->path) ||
		       mf_location_has_file(finder->location, code->file) ||
		       is_same_file(finder->scene->target, finder->location->file, code->file);
	finder->result.has_met_file |= matches && finder->location->file;
	return matches;
}

// The code of a class's body is soon freed, so its methods have to tell.
static bool is_in_named_class(const struct mf_location *location, const struct mf_found_code *code)
{
	const char *dot = strrchr(code->name, '.');
	char *outer =
		dot && dot > code->name && dot[-1] != '>' ? mf_strndup(code->name, (size_t)(dot - code->name)) : NULL;
	bool matches = outer && mf_location_has_function(location, code->path, outer);
	free(outer);
	return matches;
}

// Many modules have a `main` or a `run`, and the user hardly means those.
static bool is_too_short(const struct mf_location *location, const struct mf_found_code *code)
{
	return code->is_standard && !location->file && !strchr(location->function, '.');
}

static bool is_named(struct finder *finder, const struct mf_found_code *code)
{
	const struct mf_location *location = finder->location;
	if (code->kind == MF_CODE_BODY)
		return false;
	if (mf_location_has_function(location, code->path, code->name))
		return !is_too_short(location, code) || (!code->runs_at_start && !strstr(code->name, "<locals>"));
	finder->result.has_met_class |= !is_too_short(location, code) && is_in_named_class(location, code);
	return false;
}

static bool may_match(struct finder *finder, const struct mf_found_code *code)
{
	const struct mf_location *location = finder->location;
	if (location->function)
		return is_named(finder, code);
	// The code around a comprehension has the line on which it begins, and each one more costs a register.
	return code->first_line < location->line ||
	       (code->first_line == location->line && code->kind != MF_CODE_COMPREHENSION);
}

static void visit(void *arg, const struct mf_found_code *code)
{
	struct finder *finder = arg;
	const struct mf_scene *scene = finder->scene;
	if (!may_match(finder, code))
		return;
	const char *trouble = scene->ops->read_flow(scene->runtime, code->address, code->bytecode, &finder->flow);
	if (trouble)
		finder->result.trouble = trouble;
	else if (finder->location->function)
		add_place(finder, is_too_short(finder->location, code) ? &finder->standard : &finder->calls, code,
			  mf_flow_first_line(&finder->flow));
	else
		consider_for_line(finder, code);
}

static bool is_known(const mf_places *places, const struct mf_placed *place)
{
	MF_EACH(known, places)
		if (known->identity == place->identity)
			return true;
	return false;
}

// A function of the standard library stands in for the user's own until that is loaded, if no other could be meant.
static mf_places *choose(struct finder *finder, mf_places *known)
{
	bool has_stand_in = known->count && known->items[0].is_stand_in;
	if (finder->calls.count && has_stand_in)
		mf_places_free(known);
	if (finder->calls.count || finder->exact.count)
		return finder->calls.count ? &finder->calls : &finder->exact;
	finder->result.has_met_standard = finder->standard.count > 1;
	bool is_sole = finder->standard.count == 1 &&
		       (!known->count || (has_stand_in && strcmp(known->items[0].shown.file,
								 finder->standard.items[0].shown.file) == 0));
	return is_sole ? &finder->standard : &finder->nearest;
}

struct mf_place_search mf_find_places(const struct mf_scene *scene, const struct mf_location *location, uint64_t root,
				      mf_places *places)
{
	struct finder finder = { scene, .location = location };
	scene->ops->list_codes(scene->runtime, root, (struct mf_code_visitor){ wants_file, visit, &finder });
	mf_places *best = choose(&finder, places);
	// The code that could not be read may be the one that has the line.
	if (best != &finder.nearest || !finder.result.trouble) {
		MF_EACH(place, best)
			if (is_known(places, place) || places->count >= MF_MAX_PLACES || !mf_vec_push(places, *place))
				free_place(place);
			else
				finder.result.added++;
		best->count = 0;
	}
	mf_places_free(&finder.exact);
	mf_places_free(&finder.calls);
	mf_places_free(&finder.nearest);
	mf_places_free(&finder.standard);
	mf_vec_free(&finder.flow.list);
	return finder.result;
}

void mf_places_prune(const struct mf_scene *scene, mf_places *places)
{
	size_t kept = 0;
	MF_EACH(place, places) {
		if (scene->ops->identify_code(scene->runtime, place->code) == place->identity)
			places->items[kept++] = *place;
		else
			free_place(place);
	}
	places->count = kept;
}
