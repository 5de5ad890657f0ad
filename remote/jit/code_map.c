#include "jit/code_map.h"

#include "jit/advice.h"
#include "jit/feed.h"
#include "jit/registry.h"

// The kinds that give names go first.
static const struct mf_registry_kind *const registry_kinds[] = {
	&mf_gdb_interface_kind,
	&mf_libunwind_list_kind,
	&mf_libgcc_frames_kind,
};
static const struct mf_feed_format *const feed_formats[] = {
	&mf_perf_map_format,
	&mf_jitdump_format,
};

// Asking a module for its lists means reading its symbols, so these modules are asked before the rest.
static const char *const likely_modules[] = { "*[Ll][Ll][Vv][Mm]*", "*[Jj][Ii][Tt]*", "*python*", "libunwind*", NULL };

#define REMEMBERED_CATCH_UPS 8

struct mf_code_map {
	struct mf_modules *modules;
	struct mf_pool *strings;
	struct mf_registry registries[MF_COUNT(registry_kinds)];
	struct mf_feed feeds[MF_COUNT(feed_formats)];
	struct mf_snapshot memory;
	uint64_t serial;
	uint64_t review_rests_until;
	const struct mf_known_jit *jit; // NULL if the process has none
	const struct mf_known_jit *left_to_runtime;
	unsigned recognised_generation, searched_generation; // the code generation when all modules were last looked at

	uint64_t generation, searched_in;
	uint64_t serial_before; // `serial` when this instant began
	bool has_caught_up, saw_change;
	struct catching_up {
		uint64_t time, serial;	 // as it began
	} history[REMEMBERED_CATCH_UPS]; // by generation
};

static void init_sources(struct mf_code_map *map)
{
	for (size_t i = 0; i < MF_COUNT(registry_kinds); i++)
		mf_registry_init(&map->registries[i], registry_kinds[i], map->modules, &map->memory, &map->serial);
	for (size_t i = 0; i < MF_COUNT(feed_formats); i++)
		mf_feed_init(&map->feeds[i], feed_formats[i], map->modules->target, map->modules->notices,
			     &map->serial);
	map->jit = map->left_to_runtime = NULL;
	map->review_rests_until = map->recognised_generation = map->searched_generation = 0;
	mf_code_map_begin_instant(map);
}

static void deinit_sources(struct mf_code_map *map)
{
	MF_EACH_IN(registry, map->registries)
		mf_registry_deinit(registry);
	MF_EACH_IN(feed, map->feeds)
		mf_feed_deinit(feed);
}

struct mf_code_map *mf_code_map_create(struct mf_modules *modules, struct mf_pool *strings)
{
	struct mf_code_map *map = mf_calloc(1, sizeof *map);
	if (map) {
		map->modules = modules;
		map->strings = strings;
		init_sources(map);
	}
	return map;
}

void mf_code_map_destroy(struct mf_code_map *map)
{
	if (!map)
		return;
	deinit_sources(map);
	mf_snapshot_free(&map->memory);
	free(map);
}

void mf_code_map_reset(struct mf_code_map *map)
{
	deinit_sources(map);
	init_sources(map);
}

void mf_code_map_begin_instant(struct mf_code_map *map)
{
	map->has_caught_up = map->saw_change = false;
}

void mf_code_map_begin_past_instant(struct mf_code_map *map, uint64_t time)
{
	mf_code_map_begin_instant(map);
	MF_EACH_IN(since, map->history) {
		if (since->time <= time)
			continue;
		map->serial_before = map->has_caught_up ? MF_MIN(map->serial_before, since->serial) : since->serial;
		map->has_caught_up = true;
	}
}

bool mf_code_map_saw_change(const struct mf_code_map *map)
{
	return map->saw_change;
}

void mf_code_map_leave_to_runtime(struct mf_code_map *map, const struct mf_module *module)
{
	map->left_to_runtime = module ? mf_recognise_jit(module) : NULL;
	map->jit = NULL;
	map->recognised_generation = 0;
}

uint64_t mf_code_map_serial(const struct mf_code_map *map)
{
	return map->serial;
}

static void catch_up(struct mf_code_map *map)
{
	if (map->has_caught_up)
		return;
	map->has_caught_up = true;
	map->serial_before = map->serial;
	map->history[map->generation++ % REMEMBERED_CATCH_UPS] = (struct catching_up){ mf_now(), map->serial };
	mf_snapshot_cache_present(&map->memory, map->modules->target);
	MF_EACH_IN(registry, map->registries)
		registry->generation = map->generation;
	MF_EACH_IN(feed, map->feeds)
		mf_feed_catch_up(feed);
}

static bool has_feed(const struct mf_code_map *map)
{
	MF_EACH_IN(feed, map->feeds)
		if (feed->fd >= 0)
			return true;
	return false;
}

static bool has_forgotten_code(const struct mf_code_map *map)
{
	MF_EACH_IN(feed, map->feeds)
		if (feed->layer.has_forgotten)
			return true;
	return false;
}

void mf_code_map_drop_unmapped(struct mf_code_map *map)
{
	MF_EACH_IN(feed, map->feeds)
		mf_layer_drop_unmapped(&feed->layer, &map->modules->target->mappings);
}

void mf_code_map_review(struct mf_code_map *map)
{
	if (map->recognised_generation != map->modules->code_generation)
		MF_EACH(mapped, &map->modules->mapped)
			if (!map->jit && mf_recognise_jit(mapped->module) != map->left_to_runtime)
				map->jit = mf_recognise_jit(mapped->module);
	map->recognised_generation = map->modules->code_generation;
	if (!map->jit && !map->generation)
		return;
	mf_code_map_begin_instant(map);
	catch_up(map);
	uint64_t start = mf_now();
	if (start >= map->review_rests_until) {
		MF_EACH_IN(registry, map->registries)
			mf_registry_review(registry);
		map->review_rests_until = mf_rest_until(start);
	}
	if (map->jit && !has_feed(map))
		mf_advise(map->jit, MF_ADVICE_NO_MAP, map->modules);
}

// Where two feeds have the same piece of code, the feed that has details wins.
static struct mf_jit_code *find_in_feeds(struct mf_code_map *map, uint64_t address)
{
	struct mf_jit_code *best = NULL;
	MF_EACH_IN(feed, map->feeds) {
		struct mf_jit_code *code = mf_layer_find(&feed->layer, address);
		if (!code)
			continue;
		bool is_same = best && best->span.start == code->span.start && strcmp(best->name, code->name) == 0;
		if (!best || (is_same ? code->details != NULL : code->serial > best->serial))
			best = code;
	}
	return best;
}

static void fill_entry_from(struct mf_code_map *map, struct mf_jit_code *code, uint64_t address,
			    struct mf_code_map_entry *entry)
{
	if (!code)
		return;
	map->saw_change |= code->replaces && code->serial > map->serial_before;
	if (!entry->label)
		entry->label = mf_jit_code_label(code, address, map->strings);
	if (!entry->code || (!mf_jit_code_find_fde(entry->code, address) && mf_jit_code_find_fde(code, address)))
		entry->code = code;
}

static bool has_unwind_information(struct mf_code_map_entry entry, uint64_t address)
{
	return entry.code && mf_jit_code_find_fde(entry.code, address);
}

// A registration is known to be current, and so goes before a feed, which never says that code has gone.
static struct mf_code_map_entry find_known(struct mf_code_map *map, uint64_t address)
{
	struct mf_code_map_entry entry = { 0 };
	MF_EACH_IN(registry, map->registries)
		fill_entry_from(map, mf_registry_find(registry, address, &map->saw_change), address, &entry);
	fill_entry_from(map, find_in_feeds(map, address), address, &entry);
	return entry;
}

static bool is_settled(struct mf_code_map *map, uint64_t address)
{
	struct mf_code_map_entry entry = find_known(map, address);
	return entry.label && has_unwind_information(entry, address);
}

static bool ask_modules(struct mf_code_map *map, uint64_t address, bool likely)
{
	const struct mf_module *executable = mf_modules_main(map->modules);
	MF_EACH(mapped, &map->modules->mapped) {
		if (likely && mapped->module != executable &&
		    !mf_matches_any(mapped->module->file->name, likely_modules))
			continue;
		MF_EACH_IN(registry, map->registries)
			if (mf_registry_ask_module(registry, mapped->module) && is_settled(map, address))
				return true;
	}
	return false;
}

// Such an address is mostly in a library that has just been loaded. The walk is repeated after a new listing.
static bool awaits_listing(const struct mf_target *target, uint64_t address)
{
	const struct mf_mapping *mapping = mf_mappings_find(&target->mappings, address);
	return target->is_running && !(mapping && mapping->executable);
}

static void search(struct mf_code_map *map, uint64_t address)
{
	MF_EACH_IN(registry, map->registries)
		if (mf_registry_scan(registry, true) && is_settled(map, address))
			return;
	// A whole scan for a mere name would mostly be in vain, and make the registry rest from scanning.
	MF_EACH_IN(registry, map->registries)
		if (!has_unwind_information(find_known(map, address), address))
			mf_registry_scan(registry, false);
	if (is_settled(map, address) || awaits_listing(map->modules->target, address))
		return;
	if (map->searched_generation != map->modules->code_generation) {
		if (ask_modules(map, address, true) || ask_modules(map, address, false))
			return;
		map->searched_generation = map->modules->code_generation;
	}
	MF_EACH_IN(registry, map->registries)
		mf_registry_search_modules(registry);
	if (!has_unwind_information(find_known(map, address), address))
		map->searched_in = map->generation;
}

struct mf_code_map_entry mf_code_map_find(struct mf_code_map *map, uint64_t address)
{
	catch_up(map);
	struct mf_code_map_entry entry = find_known(map, address);
	if ((entry.label && has_unwind_information(entry, address)) || map->searched_in == map->generation)
		return entry;
	struct mf_module *module = mf_modules_find(map->modules, address);
	if (module && mf_module_load(module))
		return entry;
	search(map, address);
	return find_known(map, address);
}

bool mf_code_map_knows(struct mf_code_map *map, uint64_t address)
{
	catch_up(map);
	bool withdrawn = false;
	MF_EACH_IN(registry, map->registries)
		if (mf_registry_find(registry, address, &withdrawn))
			return true;
	return find_in_feeds(map, address) != NULL;
}

bool mf_code_map_misses(struct mf_code_map *map, uint64_t address)
{
	if (!map->jit || !has_feed(map))
		return false;
	const struct mf_module *module = mf_modules_find(map->modules, address);
	if (!module && !has_forgotten_code(map))
		mf_advise(map->jit, MF_ADVICE_NOT_IN_MAP, map->modules);
	return !module || mf_recognise_jit(module) == map->jit;
}

void mf_code_map_report_dead_end(struct mf_code_map *map, uint64_t address)
{
	const struct mf_jit_code *code = map->jit ? find_in_feeds(map, address) : NULL;
	if (code && code->prologue_is_known && !code->prologue_end && mf_is_compiled_function(map->jit, code->name))
		mf_advise(map->jit, MF_ADVICE_NO_FRAME_POINTER, map->modules);
}
