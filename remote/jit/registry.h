// registry.h: follows the lists in the target's memory in which a JIT registers its code. Each kind of list has a small
// table of functions. The lists are read while the target runs, so any link may lead astray.
#pragma once

#include "elf/modules.h"
#include "jit/layer.h"
#include "jit/registration.h"

#define MF_MAX_REGISTRATIONS 500000

struct mf_registry;

struct mf_registry_kind {
	// These call mf_registry_add_root. find_roots is called once for each module. search_for_roots, which may be
	// NULL, is called again and again: it is for roots that show only once they are in use.
	void (*find_roots)(struct mf_registry *registry, struct mf_module *module);
	void (*search_for_roots)(struct mf_registry *registry, struct mf_module *module);
	// Calls mf_registry_visit for each node, the newest first if that can be told.
	void (*walk)(struct mf_registry *registry, uint64_t root);
	void (*load)(struct mf_registration *registration, struct mf_snapshot *memory);
};

extern const struct mf_registry_kind mf_gdb_interface_kind, mf_libunwind_list_kind, mf_libgcc_frames_kind;

// What the kinds look for in each module, ending in NULL. A module that is not stripped, and has none of these,
// is not asked.
extern const char *const mf_registry_symbols[];

struct mf_registry_root {
	uint64_t address;
	const struct mf_module *module;
};

struct mf_registry_visit {
	uint64_t node;
	struct mf_span link;
};

struct mf_registry {
	const struct mf_registry_kind *kind;
	struct mf_modules *modules;
	struct mf_snapshot *memory;
	struct mf_jit_layer layer;
	struct mf_map by_node;
	size_t size; // of what the registrations have copied
	struct mf_map modules_asked;
	MF_VEC(struct mf_registry_root) roots;
	uint64_t generation, scanned_in;
	uint64_t scan_rests_until, search_rests_until;

	// The scan under way.
	MF_VEC(struct mf_registry_visit) visits;
	struct mf_map visited;
	bool only_newest;
};

void mf_registry_init(struct mf_registry *registry, const struct mf_registry_kind *kind, struct mf_modules *modules,
		      struct mf_snapshot *memory, uint64_t *serial);
void mf_registry_deinit(struct mf_registry *registry);

// Looks only among known registrations, and checks each once in an instant. Sets `withdrawn` if the
// address had code that has gone.
struct mf_jit_code *mf_registry_find(struct mf_registry *registry, uint64_t address, bool *withdrawn);
// Ever more costly searches for new code. Each gives true if it found some. A whole scan that was in vain, and any
// search of the modules, is followed by a rest.
bool mf_registry_scan(struct mf_registry *registry, bool only_newest);
bool mf_registry_ask_module(struct mf_registry *registry, struct mf_module *module);
bool mf_registry_search_modules(struct mf_registry *registry);
// Drops what is no longer listed.
void mf_registry_review(struct mf_registry *registry);

// For the kinds.

void mf_registry_add_root(struct mf_registry *registry, const struct mf_module *module, uint64_t address);
// `link` is the memory that leads to the node. False if the walk is to end.
bool mf_registry_visit(struct mf_registry *registry, uint64_t node, struct mf_span link);
// Visits a linked list, given the address of its head.
void mf_registry_visit_list(struct mf_registry *registry, uint64_t head, size_t next_offset);
