// objects.h: reading Python's strings, dictionaries and instances. A function that gives an address
// gives 0 when it finds nothing.
#pragma once

#include "runtime/cpython/layout.h"
#include "target/snapshot.h"

struct mf_heap {
	const struct mf_cpython_layout *layout;
	struct mf_snapshot *memory;
};

// 0 also if it cannot be read.
static inline uint64_t mf_heap_word(struct mf_heap heap, uint64_t address)
{
	return mf_snapshot_word_or_zero(heap.memory, address);
}

static inline uint64_t mf_heap_type_of(struct mf_heap heap, uint64_t object)
{
	return object ? mf_heap_word(heap, object + heap.layout->object.type) : 0;
}

// Where the contents of a str or bytes object lie.
struct mf_text {
	uint64_t address, size;
	uint64_t width; // bytes for each code point; 0 for raw bytes
};

// Longer strings are cut.
#define MF_MAX_STRING_LENGTH 4096

bool mf_heap_locate_bytes(struct mf_heap heap, uint64_t object, struct mf_text *ret);
bool mf_heap_locate_string(struct mf_heap heap, uint64_t object, struct mf_text *ret);
// From a copy of the contents. To be freed; NULL when memory runs out.
char *mf_text_to_utf8(struct mf_text text, const unsigned char *contents);
// Checks the type first. To be freed.
char *mf_heap_read_string(struct mf_heap heap, uint64_t object);
bool mf_heap_type_is_named(struct mf_heap heap, uint64_t type, const char *name);
// Whether its type, or a base of that, has this name.
bool mf_heap_is_instance(struct mf_heap heap, uint64_t object, const char *type_name);
bool mf_heap_string_is(struct mf_heap heap, uint64_t object, const char *ascii);

struct mf_dict_entry {
	uint64_t hash; // 0 in a table that keeps none
	uint64_t key, value;
};

// Visits the entries until `visit` gives false.
void mf_heap_each_entry(struct mf_heap heap, uint64_t dict, bool (*visit)(struct mf_dict_entry entry, void *arg),
			void *arg);
// `key` and `name` are ASCII.
uint64_t mf_heap_dict_get(struct mf_heap heap, uint64_t dict, const char *key);
uint64_t mf_heap_attribute(struct mf_heap heap, uint64_t object, const char *name);
