// mappings.h: what is mapped where in the target.
#pragma once

#include "arch/cpu.h"
#include "base/span.h"

struct mf_mapping {
	struct mf_span span;
	uint64_t offset, device, inode; // inode 0: no file
	bool writable, executable, shared, deleted;
	bool was_moved;		 // from the file to other memory, in part or whole; see elf/moved_code.h
	bool has_unknown_rights; // the rights were given as "????"
	const char *path;	 // "" for plain anonymous memory
};

struct mf_mappings {
	MF_VEC(struct mf_mapping) list; // by address
	char *text;			// holds the paths
};

// Parses the text of /proc/PID/maps, and takes over `text`. False when memory runs out.
bool mf_mappings_parse(char *text, struct mf_mappings *ret);
void mf_mappings_free(struct mf_mappings *mappings);
const struct mf_mapping *mf_mappings_find(const struct mf_mappings *mappings, uint64_t address);
bool mf_mappings_hold_code(const struct mf_mappings *mappings, uint64_t address);
bool mf_mappings_have_same_code(const struct mf_mappings *a, const struct mf_mappings *b);
// The size of the target's pages, as the bounds of its mappings show it: a core or a debugger may not tell.
uint64_t mf_mappings_page_size(const struct mf_mappings *mappings);

// A return address without its signature. That lies above the bits that any address has, and the main stack is at the
// top of the address space, so this holds for any kernel's size of addresses.
static inline uint64_t mf_strip_signature(const struct mf_mappings *mappings, uint64_t address)
{
	if (!MF_SIGNS_RETURN_ADDRESSES || !mappings->list.count)
		return address;
	uint64_t highest = mappings->list.items[mappings->list.count - 1].span.end - 1;
	return address & UINT64_MAX >> __builtin_clzll(highest | 1);
}

// The memory in which a stack that holds `address` can lie; empty if the address is in no known mapping.
// The main thread's stack includes the room that it may grow into. `is_main` tells whether this is that stack.
struct mf_span mf_mappings_stack(const struct mf_mappings *mappings, uint64_t address, bool *is_main);
