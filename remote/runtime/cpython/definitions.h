// definitions.h: finds the definitions of modules, types and methods in the data of an interpreter or an extension.
//
// They are read from the file and not from the target. So a type has only the slots that it defines itself, a module
// need not have been imported yet, and one search serves every process. Addresses are the file's own.
#pragma once

#include "elf/file.h"

enum mf_entry_kind { MF_ENTRY_SLOT, MF_ENTRY_METHOD, MF_ENTRY_GETTER, MF_ENTRY_SETTER };

// A table's pointer to a function.
struct mf_entry {
	uint64_t function;
	union {
		uint64_t name;	       // the address of a text
		const char *slot_name; // for MF_ENTRY_SLOT
	};
	uint32_t owner;	      // an index, or MF_NO_OWNER for a method that no definition lists
	uint8_t kind;	      // enum mf_entry_kind
	bool is_through_stub; // the table points to a jump to the function
};

#define MF_NO_OWNER UINT32_MAX

// A module or a type.
struct mf_owner {
	uint64_t place; // the address of the pointer to its name
	uint64_t name;
	uint64_t base; // the place of a type's base, if that is known
	bool is_module;
};

// One block of memory.
struct mf_definitions {
	size_t entry_count, owner_count;
	struct mf_owner *owners;   // by place
	struct mf_entry entries[]; // by function
};

// To be freed. NULL if there are none.
struct mf_definitions *mf_find_definitions(const struct mf_file *file, unsigned version);
