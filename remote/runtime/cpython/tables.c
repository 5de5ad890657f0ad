#include "runtime/cpython/tables.h"

#include <limits.h>

#define MAX_SLOTS (1 << 24)

// Counted from the end of the object header.
enum { MA_USED = 0, OD_FIRST = 32, SET_USED = 8, SET_MASK = 16, SET_TABLE = 24 };
enum { MA_KEYS = 16, MA_VALUES = 24 };
enum { MA_USED_IN_2_7 = 8, MA_MASK = 16, MA_TABLE = 24 }; // 2.7

enum { DK_SIZE = 8, DK_NENTRIES = 32, DK_INDICES = 40 };				     // to 3.10
enum { DK_LOG2_INDEX_BYTES = 9, DK_KIND = 10, DK_KIND_NENTRIES = 24, DK_KIND_INDICES = 32 }; // from 3.11
enum { DICT_KEYS_GENERAL = 0 };
enum { INLINE_VALUES_CAPACITY, INLINE_VALUES_COUNT, INLINE_VALUES_VALID = 3, INLINE_VALUES_HEADER = 8 }; // from 3.13
enum { COUNT_BEFORE_VALUES = 2 };

// Before the object.
enum { MANAGED_DICT = 24, MANAGED_DICT_FREE_THREADED = 8, MANAGED_VALUES = 32 };
enum { VALUES_TAG = 1 };

struct table {
	uint64_t entries, count;
	bool has_hashes;
	uint64_t values; // the array of values, if they are kept apart from the keys
	// From 3.11 such values come with an array of bytes, which lists their indexes in the
	// order in which they were set.
	uint64_t order;
	int64_t order_step;
};

static uint64_t reach_of(struct mf_heap heap)
{
	return heap.reach ? heap.reach : MAX_SLOTS;
}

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
	table.values = values;
	if (values && heap.layout->instance_style == MF_INSTANCE_INLINE) {
		table.values += INLINE_VALUES_HEADER;
		table.count = mf_heap_byte(heap, values + INLINE_VALUES_COUNT);
		table.order = table.values + mf_heap_byte(heap, values + INLINE_VALUES_CAPACITY) * MF_WORD;
		table.order_step = 1;
	} else if (values && heap.layout->instance_style != MF_INSTANCE_PLAIN) {
		table.count = mf_heap_byte(heap, values - COUNT_BEFORE_VALUES);
		table.order = values - COUNT_BEFORE_VALUES - 1;
		table.order_step = -1;
	}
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

static bool visit_table(struct mf_heap heap, struct table table, bool (*visit)(struct mf_dict_entry, void *), void *arg)
{
	size_t size = sizeof(struct mf_dict_entry) - (table.has_hashes ? 0 : MF_WORD);
	for (uint64_t turn = 0; turn < MF_MIN(table.count, reach_of(heap)); turn++) {
		uint64_t i = table.order ? mf_heap_byte(heap, table.order + turn * (uint64_t)table.order_step) : turn;
		struct mf_dict_entry entry = { 0 };
		if (!mf_snapshot_read(heap.memory, table.entries + i * size, (char *)(&entry + 1) - size, size))
			return false;
		if (table.values)
			entry.value = mf_heap_word(heap, table.values + i * MF_WORD);
		if (entry.key && entry.value && !visit(entry, arg))
			break;
	}
	return true;
}

bool mf_heap_each_entry(struct mf_heap heap, uint64_t dict, bool (*visit)(struct mf_dict_entry entry, void *arg),
			void *arg)
{
	return visit_table(heap, locate_dict(heap, dict), visit, arg);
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
	return mf_heap_byte(heap, address + INLINE_VALUES_VALID) ? address : 0;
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

// To 3.11, an instance of a subclass of int or tuple has its dictionary after its items. An int's count has a sign.
static int64_t size_with_items(struct mf_heap heap, uint64_t object, uint64_t type)
{
	uint64_t count = mf_heap_field(heap, object, MF_OB_SIZE);
	count = (int64_t)count < 0 ? -count : count;
	uint64_t size = mf_heap_field(heap, type, MF_TP_BASICSIZE) + count * mf_heap_field(heap, type, MF_TP_ITEMSIZE);
	return (int64_t)((size + MF_WORD - 1) / MF_WORD * MF_WORD & INT64_MAX);
}

static struct table locate_attributes(struct mf_heap heap, uint64_t object)
{
	uint64_t type = mf_heap_type_of(heap, object);
	if (heap.layout->instance_style != MF_INSTANCE_PLAIN && mf_heap_has_flag(heap, object, MF_TPFLAGS_MANAGED_DICT))
		return locate_managed_attributes(heap, object, type);
	int64_t offset = (int64_t)mf_heap_field(heap, type, MF_TP_DICTOFFSET);
	if (offset < 0)
		offset += size_with_items(heap, object, type);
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

bool mf_heap_each_in_set(struct mf_heap heap, uint64_t set, bool (*visit)(struct mf_dict_entry entry, void *arg),
			 void *arg)
{
	struct {
		uint64_t key;
		int64_t hash; // -1 where an item was removed
	} slot;
	uint64_t table = mf_heap_field(heap, set, SET_TABLE);
	uint64_t last = MF_MIN(mf_heap_field(heap, set, SET_MASK), reach_of(heap));
	for (uint64_t i = 0; i <= last; i++) {
		if (!mf_snapshot_read(heap.memory, table + i * sizeof slot, &slot, sizeof slot))
			return false;
		if (slot.key && slot.hash != -1 && !visit((struct mf_dict_entry){ .key = slot.key }, arg))
			break;
	}
	return true;
}

// The value of `key`, found by probing the hash table as Python does.
static uint64_t find_by_hash(struct mf_heap heap, uint64_t dict, uint64_t key, uint64_t hash)
{
	enum { PERTURB_SHIFT = 5, MULTIPLIER = 5, MAX_PROBES = 256 };
	uint64_t keys = mf_heap_field(heap, dict, MA_KEYS);
	struct table table = locate_dict(heap, dict);
	bool is_old = heap.layout->dict_style == MF_DICT_COMPACT;
	uint64_t indices = keys + (is_old ? DK_INDICES : DK_KIND_INDICES);
	uint64_t slots = is_old ? mf_heap_word(heap, keys + DK_SIZE) :
				  UINT64_C(1) << mf_heap_byte(heap, keys + DK_SIZE) % (MF_WORD * CHAR_BIT);
	size_t width = slots ? MF_MIN((table.entries - indices) / slots, MF_WORD) : 0;
	size_t size = sizeof(struct mf_dict_entry) - (table.has_hashes ? 0 : MF_WORD);
	for (uint64_t probes = 0, slot = hash; slots && probes < MAX_PROBES; probes++) {
		uint64_t index = 0;
		mf_snapshot_read(heap.memory, indices + slot % slots * width, &index, width);
		uint64_t end = table.entries + (index + 1) * size;
		if (index < table.count && mf_heap_word(heap, end - 2 * MF_WORD) == key)
			return mf_heap_word(heap, end - MF_WORD);
		hash >>= PERTURB_SHIFT;
		slot = slot % slots * MULTIPLIER + hash + 1;
	}
	return 0;
}

bool mf_heap_each_in_order(struct mf_heap heap, uint64_t dict, bool (*visit)(struct mf_dict_entry entry, void *arg),
			   void *arg)
{
	struct {
		uint64_t key, hash, next;
	} node = { .next = mf_heap_field(heap, dict, OD_FIRST) };
	for (uint64_t i = 0; node.next && i < reach_of(heap); i++) {
		if (!mf_snapshot_read(heap.memory, node.next, &node, sizeof node))
			return false;
		struct mf_dict_entry entry = { node.hash, node.key, find_by_hash(heap, dict, node.key, node.hash) };
		if (!entry.value || !visit(entry, arg))
			return entry.value != 0;
	}
	return true;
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
