// objects.h: reading Python's types, tuples and strings. A function that gives an address
// gives 0 when it finds nothing.
#pragma once

#include "runtime/cpython/layout.h"
#include "target/snapshot.h"

struct mf_heap {
	const struct mf_cpython_layout *layout;
	struct mf_snapshot *memory;
	uint32_t reach; // how many slots of a table to look at; 0 for all
};

// 0 also if the word cannot be read.
static inline uint64_t mf_heap_word(struct mf_heap heap, uint64_t address)
{
	return mf_snapshot_word_or_zero(heap.memory, address);
}

static inline uint8_t mf_heap_byte(struct mf_heap heap, uint64_t address)
{
	uint8_t byte;
	return mf_snapshot_read(heap.memory, address, &byte, sizeof byte) ? byte : 0;
}

static inline uint64_t mf_heap_type_of(struct mf_heap heap, uint64_t object)
{
	return object ? mf_heap_word(heap, object + heap.layout->object.type) : 0;
}

// A word, counted from the end of the object header.
static inline uint64_t mf_heap_field(struct mf_heap heap, uint64_t object, unsigned offset)
{
	return object ? mf_heap_word(heap, object + heap.layout->object.size + offset) : 0;
}

// Counted from the end of the object header, these offsets are the same in every version.
enum { MF_OB_SIZE = 0, MF_LIST_ITEMS = 8, MF_WEAKREF_OBJECT = 0, MF_CELL_CONTENTS = 0 };
enum {
	MF_TP_NAME = 8,
	MF_TP_BASICSIZE = 16,
	MF_TP_ITEMSIZE = 24,
	MF_TP_AS_MAPPING = 96,
	MF_TP_GETATTRO = 128,
	MF_TP_FLAGS = 152,
	MF_TP_METHODS = 216,
	MF_TP_MEMBERS = 224,
	MF_TP_GETSET = 232,
	MF_TP_BASE = 240,
	MF_TP_DICT = 248,
	MF_TP_DESCR_GET = 256,
	MF_TP_DESCR_SET = 264,
	MF_TP_DICTOFFSET = 272,
	MF_TP_MRO = 328,
	MF_TP_SUBCLASSES = 344
};

enum {
	MF_TPFLAGS_INLINE_VALUES = 1 << 2,
	MF_TPFLAGS_MANAGED_DICT = 1 << 4,
	MF_TPFLAGS_HEAPTYPE = 1 << 9,
	MF_TPFLAGS_TUPLE_SUBCLASS = 1 << 26,
	MF_TPFLAGS_BYTES_SUBCLASS = 1 << 27,
	MF_TPFLAGS_UNICODE_SUBCLASS = 1 << 28,
	MF_TPFLAGS_DICT_SUBCLASS = 1 << 29,
};

#define MF_MAX_BASES 64

static inline bool mf_heap_has_flag(struct mf_heap heap, uint64_t object, uint64_t flag)
{
	return mf_heap_field(heap, mf_heap_type_of(heap, object), MF_TP_FLAGS) & flag;
}

static inline uint64_t mf_heap_tuple_item(struct mf_heap heap, uint64_t tuple, uint64_t index)
{
	return mf_heap_word(heap, tuple + heap.layout->tuple.items + index * MF_WORD);
}

static inline uint64_t mf_heap_function_qualname(struct mf_heap heap, uint64_t function)
{
	enum { QUALNAME_TO_3_9 = 88, QUALNAME = 24 };
	return mf_heap_field(heap, function, heap.layout->version <= MF_PYTHON(3, 9) ? QUALNAME_TO_3_9 : QUALNAME);
}

// Of a dotted name.
static inline const char *mf_last_name(const char *name)
{
	const char *dot = strrchr(name, '.');
	return dot ? dot + 1 : name;
}

// From 3.14 a frame's references have a tag in their low bits.
static inline uint64_t mf_untag(uint64_t reference)
{
	return reference & ~UINT64_C(3);
}

// Where the contents of a str or bytes object lie.
struct mf_text {
	uint64_t address, size;
	uint64_t width; // bytes for each code point; 0 for raw bytes
};

// Longer strings are cut.
#define MF_MAX_STRING_LENGTH 4096
// A str's state, counted from its kind.
enum { MF_STRING_KIND = 7, MF_STRING_COMPACT = 1 << 3, MF_STRING_ASCII = 1 << 4 };

bool mf_heap_locate_bytes(struct mf_heap heap, uint64_t object, struct mf_text *ret);
bool mf_heap_locate_string(struct mf_heap heap, uint64_t object, struct mf_text *ret);
bool mf_text_is(struct mf_snapshot *memory, struct mf_text text, const char *ascii);
// From a copy of the contents. To be freed; NULL when memory runs out.
char *mf_text_to_utf8(struct mf_text text, const unsigned char *contents);
// Checks the type first. To be freed.
char *mf_heap_read_string(struct mf_heap heap, uint64_t object);
bool mf_heap_type_is_named(struct mf_heap heap, uint64_t type, const char *name);
// Whether the object's type, or a base of that type, has this name.
bool mf_heap_is_instance(struct mf_heap heap, uint64_t object, const char *type_name);
bool mf_heap_string_is(struct mf_heap heap, uint64_t object, const char *ascii);

// Cut to fit.
bool mf_heap_read_c_string(struct mf_heap heap, uint64_t address, char *ret, size_t size);
