// code_map.h: what JITs have announced about the code at an address, by whichever mechanism.
//
// Nothing is read until an address is asked about, so a process without generated code pays nothing.
// Within one instant the sources are read once. A new mechanism needs a file, and a list entry in code_map.c.
#pragma once

#include "elf/modules.h"
#include "jit/code.h"

struct mf_code_map;

// NULL when memory runs out.
struct mf_code_map *mf_code_map_create(struct mf_modules *modules, struct mf_pool *strings);
void mf_code_map_destroy(struct mf_code_map *map);
// For a new program.
void mf_code_map_reset(struct mf_code_map *map);

// From now on, what the map knows is checked again before it is used.
void mf_code_map_begin_instant(struct mf_code_map *map);
// For an instant that later ones may have overtaken: whatever was learned after `time` counts as a change.
void mf_code_map_begin_past_instant(struct mf_code_map *map, uint64_t time);
// Whether an answer in this instant was about an address whose code has changed since the previous instant.
bool mf_code_map_saw_change(const struct mf_code_map *map);
// A JIT whose module this is needs no feed, and gets no advice. NULL for none.
void mf_code_map_leave_to_runtime(struct mf_code_map *map, const struct mf_module *module);
// Call right after the mappings were listed.
void mf_code_map_drop_unmapped(struct mf_code_map *map);
// Now and then: catches up with the sources in use, and gives advice on a JIT that announces nothing.
void mf_code_map_review(struct mf_code_map *map);
// Rises whenever we learn of new code.
uint64_t mf_code_map_serial(const struct mf_code_map *map);

// The code and the label may come from different sources. Valid until the next call on the map.
struct mf_code_map_entry {
	struct mf_jit_code *code; // preferably with unwind information for the address; NULL if no source knows it
	const struct mf_jit_label *label; // NULL if the code has no name
};

// Only an address outside the ELF files starts a search through the modules for new lists.
struct mf_code_map_entry mf_code_map_find(struct mf_code_map *map, uint64_t address);
// Whether any source knows the address. Unlike mf_code_map_find, this starts no search.
bool mf_code_map_knows(struct mf_code_map *map, uint64_t address);
// For an address that is not in the map: whether it is the code of a known JIT that does write a feed.
bool mf_code_map_misses(struct mf_code_map *map, uint64_t address);
// A walk has ended in generated code.
void mf_code_map_report_dead_end(struct mf_code_map *map, uint64_t address);
