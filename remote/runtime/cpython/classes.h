// classes.h: what a type defines, along its method resolution order (MRO).
#pragma once

#include "runtime/cpython/kinds.h"
#include "runtime/path.h"

enum mf_class_entry_kind {
	MF_ENTRY_ABSENT,
	MF_ENTRY_PLAIN,
	MF_ENTRY_FUNCTION,
	MF_ENTRY_DESCRIPTOR, // with __get__ alone, so that an instance's own attribute comes first
	// The rest are data descriptors, which come before an instance's own attribute.
	MF_ENTRY_DATA_DESCRIPTOR,
	MF_ENTRY_MEMBER,      // a slot, or a field of a C structure
	MF_ENTRY_TUPLE_FIELD, // of a named tuple
};

struct mf_class_entry {
	enum mf_class_entry_kind kind;
	uint64_t owner;	  // the class that defines it
	uint64_t object;  // 0 if only a C table has it
	uint64_t place;	  // a member's PyMemberDef, or a tuple field's index
	const char *what; // the name of its type
};

// The class at this position of the type's MRO; 0 past the last.
uint64_t mf_class_in_order(struct mf_heap heap, uint64_t type, size_t position);
struct mf_class_entry mf_find_in_classes(struct mf_objects objects, uint64_t type, const struct mf_path_step *name);
// The class whose own __getattribute__ would be run for an instance of the type; 0 if the usual rules hold.
uint64_t mf_find_own_getattribute(struct mf_objects objects, uint64_t type);
// Likewise for __getitem__, in a type that is derived from a built-in container.
uint64_t mf_find_own_getitem(struct mf_objects objects, uint64_t type);
// For 2.7's old-style classes. 0 if neither the class nor a base has the name.
uint64_t mf_find_in_old_classes(struct mf_objects objects, uint64_t old_class, const struct mf_path_step *name);
