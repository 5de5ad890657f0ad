// slots.h: the functions that a type object can point to, and what Python calls them.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The words of a PyTypeObject, counted from tp_name. They are the same in every version, but for the last two.
enum mf_type_word {
	MF_TYPE_NAME,
	MF_TYPE_BASICSIZE,
	MF_TYPE_ITEMSIZE,
	MF_TYPE_AS_ASYNC = 7,
	MF_TYPE_AS_NUMBER = 9,
	MF_TYPE_AS_SEQUENCE,
	MF_TYPE_AS_MAPPING,
	MF_TYPE_AS_BUFFER = 17,
	MF_TYPE_FLAGS,
	MF_TYPE_METHODS = 26,
	MF_TYPE_GETSET = 28,
	MF_TYPE_BASE,
	MF_TYPE_MRO = 40,
	MF_TYPE_FINALIZE = 46,
	MF_TYPE_VECTORCALL,
};

// The numbers in a PyType_Slot that stand for no function.
enum { MF_SLOT_BASE = 48, MF_SLOT_METHODS = 64, MF_SLOT_GETSET = 73, MF_LAST_SLOT = 127 };

struct mf_slot {
	// Python's name, or a word in angle brackets if it has none. Empty for the call of the type itself.
	const char *name;
	uint8_t table; // the type's word that points to the slot's table, or 0 if the type itself has the slot
	int8_t word;   // in that table; MF_NO_SLOT if this version lacks the slot
};

#define MF_NO_SLOT (-1)

extern const size_t mf_slot_count;

struct mf_slot mf_slot_at(unsigned version, size_t index);
// For the number in a PyType_Slot. NULL if the slot is unknown, or holds no function.
const char *mf_slot_name(unsigned number);
