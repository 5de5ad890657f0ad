#include "runtime/cpython/tables.h"

#include <limits.h>

#define MAX_DICT_ENTRIES (1 << 22)
#define MAX_SET_SLOTS (1 << 24)

// Counted from the end of the object header.
enum { MA_USED = 0, SET_USED = 8, SET_MASK = 16, SET_TABLE = 24 };
enum { MA_KEYS = 16, MA_VALUES = 24 };
enum { MA_USED_IN_2_7 = 8, MA_MASK = 16, MA_TABLE = 24 }; // 2.7

enum { DK_SIZE = 8, DK_NENTRIES = 32, DK_INDICES = 40 };				     // to 3.10
enum { DK_LOG2_INDEX_BYTES = 9, DK_KIND = 10, DK_KIND_NENTRIES = 24, DK_KIND_INDICES = 32 }; // from 3.11
enum { DICT_KEYS_GENERAL = 0 };
enum { INLINE_VALUES_VALID = 3, INLINE_VALUES_HEADER = 8 };

// Before the object.
enum { MANAGED_DICT = 24, MANAGED_DICT_FREE_THREADED = 8, MANAGED_VALUES = 32 };
enum { VALUES_TAG = 1 };

struct table {
	uint64_t entries, count;
	bool has_hashes;
	uint64_t values; // if they are kept apart from the keys
};

static struct table locate_keys(struct mf_heap heap, uint64_t keys, uint64_t values)
{
	struct table table = { .has_hashes = true };
	if (heap.layout->dict_style == MF_DICT_COMPACT) {
		uint64_t size = mf_heap_word(heap, keys + DK_SIZE);
		size_t index_width = size <= UINT8_MAX	? sizeof(uint8_t) :
				     size <= UINT16_MAX ? sizeof(uint16_t) :
							  sizeof(uint32_t);
		table.entries = keys + DK_INDICES + size * index_width;
		table.count = mf_heap_word(heap, keys + DK_NENTRIES);
	} else {
		uint8_t log2_index_bytes = (uint8_t)mf_heap_word(heap, keys + DK_LOG2_INDEX_BYTES);
		table.entries = keys + DK_KIND_INDICES + (UINT64_C(1) << log2_index_bytes % (MF_WORD * CHAR_BIT));
		table.count = mf_heap_word(heap, keys + DK_KIND_NENTRIES);
		table.has_hashes = (uint8_t)mf_heap_word(heap, keys + DK_KIND) == DICT_KEYS_GENERAL;
	}
	if (values)
		table.values = values + (heap.layout->instance_style == MF_INSTANCE_INLINE ? INLINE_VALUES_HEADER : 0);
	return table;
}

static struct table locate_dict(struct mf_heap heap, uint64_t dict)
{
	if (!mf_heap_has_flag(heap, dict, MF_TPFLAGS_DICT_SUBCLASS))
		return (struct table){ 0 };
	uint64_t body = dict + heap.layout->object.size;
	if (heap.layout->dict_style != MF_DICT_OPEN_TABLE)
		return locate_keys(heap, mf_heap_word(heap, body + MA_KEYS), mf_heap_word(heap, body + MA_VALUES));
	return (struct table){
		.entries = mf_heap_word(heap, body + MA_TABLE),
		.count = mf_heap_word(heap, body + MA_MASK) + 1,
		.has_hashes = true,
	};
}

static void visit_table(struct mf_heap heap, struct table table, bool (*visit)(struct mf_dict_entry, void *), void *arg)
{
	size_t size = sizeof(struct mf_dict_entry) - (table.has_hashes ? 0 : MF_WORD);
	for (uint64_t i = 0; i < table.count && i < MAX_DICT_ENTRIES; i++) {
		struct mf_dict_entry entry = { 0 };
		if (!mf_snapshot_read(heap.memory, table.entries + i * size, (char *)(&entry + 1) - size, size))
			return;
		if (table.values)
			entry.value = mf_heap_word(heap, table.values + i * MF_WORD);
		if (entry.key && entry.value && !visit(entry, arg))
			return;
	}
}

void mf_heap_each_entry(struct mf_heap heap, uint64_t dict, bool (*visit)(struct mf_dict_entry entry, void *arg),
			void *arg)
{
	visit_table(heap, locate_dict(heap, dict), visit, arg);
}

struct lookup {
	struct mf_heap heap;
	const char *key;
	uint64_t value;
};

static bool check_entry(struct mf_dict_entry entry, void *arg)
{
	struct lookup *lookup = arg;
	if (mf_heap_string_is(lookup->heap, entry.key, lookup->key))
		lookup->value = entry.value;
	return !lookup->value;
}

static uint64_t table_get(struct mf_heap heap, struct table table, const char *key)
{
	struct lookup lookup = { .heap = heap, .key = key };
	visit_table(heap, table, check_entry, &lookup);
	return lookup.value;
}

uint64_t mf_heap_dict_get(struct mf_heap heap, uint64_t dict, const char *key)
{
	return table_get(heap, locate_dict(heap, dict), key);
}

static uint64_t inline_values(struct mf_heap heap, uint64_t address)
{
	uint8_t is_valid;
	return mf_snapshot_read(heap.memory, address + INLINE_VALUES_VALID, &is_valid, sizeof is_valid) && is_valid ?
		       address :
		       0;
}

// From 3.11 an instance needs no dictionary: its values sit in an array, and their keys in its type.
static struct table locate_managed_attributes(struct mf_heap heap, uint64_t object, uint64_t type)
{
	const struct mf_cpython_layout *layout = heap.layout;
	uint64_t dict =
		mf_heap_word(heap, object - (layout->free_threaded ? MANAGED_DICT_FREE_THREADED : MANAGED_DICT));
	uint64_t values = 0;
	if (layout->instance_style == MF_INSTANCE_TWO_POINTERS)
		values = mf_heap_word(heap, object - MANAGED_VALUES);
	else if (layout->instance_style == MF_INSTANCE_TAGGED_POINTER && dict & VALUES_TAG)
		values = dict + VALUES_TAG;
	else if (layout->instance_style == MF_INSTANCE_INLINE && !dict &&
		 mf_heap_has_flag(heap, object, MF_TPFLAGS_INLINE_VALUES))
		values = inline_values(heap, object + mf_heap_field(heap, type, MF_TP_BASICSIZE));
	return values ? locate_keys(heap, mf_heap_field(heap, type, layout->heap_type.cached_keys), values) :
			locate_dict(heap, dict);
}

static struct table locate_attributes(struct mf_heap heap, uint64_t object)
{
	uint64_t type = mf_heap_type_of(heap, object);
	if (heap.layout->instance_style != MF_INSTANCE_PLAIN && mf_heap_has_flag(heap, object, MF_TPFLAGS_MANAGED_DICT))
		return locate_managed_attributes(heap, object, type);
	int64_t offset = (int64_t)mf_heap_field(heap, type, MF_TP_DICTOFFSET);
	return locate_dict(heap, offset > 0 ? mf_heap_word(heap, object + (uint64_t)offset) : 0);
}

uint64_t mf_heap_attribute(struct mf_heap heap, uint64_t object, const char *name)
{
	return table_get(heap, locate_attributes(heap, object), name);
}

void mf_heap_each_attribute(struct mf_heap heap, uint64_t object, bool (*visit)(struct mf_dict_entry entry, void *arg),
			    void *arg)
{
	visit_table(heap, locate_attributes(heap, object), visit, arg);
}

void mf_heap_each_in_set(struct mf_heap heap, uint64_t set, bool (*visit)(struct mf_dict_entry entry, void *arg),
			 void *arg)
{
	struct {
		uint64_t key;
		int64_t hash; // -1 where an item was removed
	} slot;
	uint64_t table = mf_heap_field(heap, set, SET_TABLE);
	uint64_t last = MF_MIN(mf_heap_field(heap, set, SET_MASK), MAX_SET_SLOTS);
	for (uint64_t i = 0; i <= last && mf_snapshot_read(heap.memory, table + i * sizeof slot, &slot, sizeof slot);
	     i++)
		if (slot.key && slot.hash != -1 && !visit((struct mf_dict_entry){ .key = slot.key }, arg))
			return;
}

uint64_t mf_heap_dict_size(struct mf_heap heap, uint64_t dict)
{
	return mf_heap_field(heap, dict, heap.layout->dict_style == MF_DICT_OPEN_TABLE ? MA_USED_IN_2_7 : MA_USED);
}

uint64_t mf_heap_set_size(struct mf_heap heap, uint64_t set)
{
	return mf_heap_field(heap, set, SET_USED);
}

uint64_t mf_heap_module(struct mf_heap heap, uint64_t interp, const char *name)
{
	return mf_heap_dict_get(heap, mf_heap_word(heap, interp + heap.layout->interp.modules), name);
}
