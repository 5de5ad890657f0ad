// registration.h: one entry of a list in which a JIT registers its code.
//
// Such lists say nothing when an entry goes, and the next entry often gets the same addresses. So we watch the bytes
// that an entry was read from, and the registration holds for as long as those bytes are unchanged.
#pragma once

#include "jit/code.h"
#include "target/snapshot.h"

struct mf_watch {
	uint64_t address, size, hash;
};

struct mf_registration {
	uint64_t node;	   // the address of the entry in the target's list
	size_t size;	   // of what was copied
	bool is_too_large; // an image or a table was left out or cut
	MF_VEC(struct mf_watch) watches;
	uint64_t checked_in; // the code map's instant
	// What the `load` of the registry's kind found.
	MF_VEC(struct mf_span) spans;
	char *name; // may be NULL
	struct mf_jit_details *details;
};

// NULL when memory runs out.
struct mf_registration *mf_registration_create(uint64_t node);
void mf_registration_destroy(struct mf_registration *registration);
bool mf_registration_holds(const struct mf_registration *registration, struct mf_snapshot *memory);

// For loaders. Each of these reads some memory, and adds a watch on it.

// `buffer` may be NULL.
bool mf_registration_read(struct mf_registration *registration, struct mf_snapshot *memory, struct mf_span span,
			  void *buffer);
// To be freed; NULL if the span is too large or cannot be read.
void *mf_registration_copy(struct mf_registration *registration, struct mf_target *target, struct mf_span span);

// The addresses of FDEs in the target's memory.
struct mf_fde_list {
	MF_VEC(uint64_t) addresses;
	bool was_cut;
};

// Adds the FDEs of the table at `start`, which is in the form of .eh_frame.
void mf_fde_list_add_table(struct mf_fde_list *list, struct mf_snapshot *memory, uint64_t start, uint64_t limit);
// Makes the listed FDEs the registration's unwind information, and empties the list.
void mf_registration_load_fdes(struct mf_registration *registration, struct mf_snapshot *memory,
			       struct mf_fde_list *list);
