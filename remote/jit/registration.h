// registration.h: one entry of a list in which a JIT registers its code.
//
// Such lists say nothing when an entry goes, and the next entry often gets the same addresses. So we
// remember the bytes that an entry was read from, and it holds for as long as they do.
#pragma once

#include "jit/code.h"
#include "target/snapshot.h"

struct mf_watch {
	uint64_t address, size, hash;
};

struct mf_registration {
	uint64_t node; // its address in the list
	size_t size;   // of what was copied
	MF_VEC(struct mf_watch) watches;
	uint64_t checked_in; // the code map's instant
	// What its loader found.
	MF_VEC(struct mf_span) spans;
	char *name; // may be NULL
	struct mf_jit_details *details;
};

// NULL when memory runs out.
struct mf_registration *mf_registration_create(uint64_t node);
void mf_registration_destroy(struct mf_registration *registration);
bool mf_registration_holds(const struct mf_registration *registration, struct mf_snapshot *memory);

// For loaders. Each of these reads something, and watches it.

// `buffer` may be NULL.
bool mf_registration_read(struct mf_registration *registration, struct mf_snapshot *memory, struct mf_span span,
			  void *buffer);
// To be freed; NULL if it is too large or cannot be read.
void *mf_registration_copy(struct mf_registration *registration, struct mf_target *target, struct mf_span span);

// The addresses of FDEs in the target's memory.
struct mf_fde_list {
	MF_VEC(uint64_t) addresses;
};

// Adds those of the table in the form of .eh_frame that is at `start`.
void mf_fde_list_add_table(struct mf_fde_list *list, struct mf_snapshot *memory, uint64_t start, uint64_t limit);
// Makes them the registration's unwind information, and empties the list.
void mf_registration_load_fdes(struct mf_registration *registration, struct mf_snapshot *memory,
			       struct mf_fde_list *list);
