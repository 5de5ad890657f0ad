// lookup.h: finds a key in a dictionary, as Python's equality does for the types of constants.
#pragma once

#include "runtime/cpython/kinds.h"
#include "runtime/cpython/tables.h"
#include "runtime/path.h"

// The target's hashes of strings are salted, so a search goes through the entries in order.
#define MF_LOOKUP_REACH (1 << 20)

struct mf_lookup {
	uint64_t value;	     // 0 if the key was not found
	bool is_incomplete;  // some entries were out of reach, or unreadable
	bool has_other_keys; // of types whose equality only their own code knows
};

// An attribute's name counts as a string.
struct mf_lookup mf_look_up_key(struct mf_objects objects, uint64_t dict, const struct mf_path_step *key);
// Among the attributes in the object's own dictionary. 0 if it has none of that name.
uint64_t mf_look_up_own_attribute(struct mf_objects objects, uint64_t object, const struct mf_path_step *name);
