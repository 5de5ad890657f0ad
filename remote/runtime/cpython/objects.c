#include "runtime/cpython/objects.h"

#include <limits.h>

#define MAX_BYTES_SIZE (16 * MF_MIB)
#define MAX_BASES 64
#define MAX_DICT_ENTRIES (1 << 20)

// Counted from the end of the object header, these are the same in every version.
enum { TP_NAME = 8, TP_BASICSIZE = 16, TP_FLAGS = 152, TP_BASE = 240, TP_DICTOFFSET = 272 };
enum { MA_KEYS = 16, MA_VALUES = 24 };
enum { MA_MASK = 16, MA_TABLE = 24 }; // 2.7

enum {
	TPFLAGS_INLINE_VALUES = 1 << 2,
	TPFLAGS_MANAGED_DICT = 1 << 4,
	TPFLAGS_BYTES_SUBCLASS = 1 << 27,
	TPFLAGS_UNICODE_SUBCLASS = 1 << 28,
	TPFLAGS_DICT_SUBCLASS = 1 << 29,
};

// A str's state, counted from its kind.
enum { STATE_KIND = 7, STATE_COMPACT = 1 << 3, STATE_ASCII = 1 << 4 };

enum { DK_SIZE = 8, DK_NENTRIES = 32, DK_INDICES = 40 };				     // to 3.10
enum { DK_LOG2_INDEX_BYTES = 9, DK_KIND = 10, DK_KIND_NENTRIES = 24, DK_KIND_INDICES = 32 }; // from 3.11
enum { DICT_KEYS_GENERAL = 0 };
enum { INLINE_VALUES_HEADER = 8 };

// Before the object.
enum { MANAGED_DICT = 24, MANAGED_DICT_FREE_THREADED = 8, MANAGED_VALUES = 32 };
enum { VALUES_TAG = 1 };

#define MAX_UTF8_LENGTH 4
#define REPLACEMENT_CHARACTER 0xfffd
#define MAX_CODE_POINT 0x10ffff
// Python keeps each byte of a file name that is not UTF-8 as one of these surrogates.
#define FIRST_ESCAPED_BYTE 0xdc80
#define LAST_ESCAPED_BYTE 0xdcff
#define FIRST_SURROGATE 0xd800
#define LAST_SURROGATE 0xdfff

static uint64_t type_field(struct mf_heap heap, uint64_t type, unsigned field)
{
	return mf_heap_word(heap, type + heap.layout->object.size + field);
}

static bool has_type_flag(struct mf_heap heap, uint64_t object, uint64_t flag)
{
	return type_field(heap, mf_heap_type_of(heap, object), TP_FLAGS) & flag;
}

bool mf_heap_type_is_named(struct mf_heap heap, uint64_t type, const char *name)
{
	return mf_snapshot_equals(heap.memory, type_field(heap, type, TP_NAME), name, strlen(name) + 1);
}

bool mf_heap_is_instance(struct mf_heap heap, uint64_t object, const char *type_name)
{
	uint64_t type = mf_heap_type_of(heap, object);
	for (int depth = 0; type && depth < MAX_BASES; depth++, type = type_field(heap, type, TP_BASE))
		if (mf_heap_type_is_named(heap, type, type_name))
			return true;
	return false;
}

bool mf_heap_locate_bytes(struct mf_heap heap, uint64_t object, struct mf_text *ret)
{
	*ret = (struct mf_text){ .address = object + heap.layout->bytes.data };
	return mf_snapshot_word(heap.memory, object + heap.layout->bytes.size, &ret->size) &&
	       ret->size <= MAX_BYTES_SIZE;
}

bool mf_heap_locate_string(struct mf_heap heap, uint64_t object, struct mf_text *ret)
{
	const struct mf_cpython_layout *layout = heap.layout;
	if (!layout->unicode.state) {
		bool found = mf_heap_locate_bytes(heap, object, ret);
		ret->size = MF_MIN(ret->size, MF_MAX_STRING_LENGTH);
		return found;
	}
	uint32_t state;
	uint64_t length;
	if (!mf_snapshot_read(heap.memory, object + layout->unicode.state, &state, sizeof state) ||
	    !mf_snapshot_word(heap.memory, object + layout->unicode.length, &length))
		return false;
	state >>= layout->unicode.kind_bit;
	ret->width = state & STATE_KIND;
	ret->size = MF_MIN(length, MF_MAX_STRING_LENGTH) * ret->width;
	if (!(state & STATE_COMPACT))
		ret->address = mf_heap_word(heap, object + layout->unicode.compact_size);
	else
		ret->address =
			object + (state & STATE_ASCII ? layout->unicode.ascii_size : layout->unicode.compact_size);
	return ret->width == sizeof(uint8_t) || ret->width == sizeof(uint16_t) || ret->width == sizeof(uint32_t);
}

bool mf_heap_string_is(struct mf_heap heap, uint64_t object, const char *ascii)
{
	struct mf_text text;
	return mf_heap_locate_string(heap, object, &text) && text.size == strlen(ascii) &&
	       mf_snapshot_equals(heap.memory, text.address, ascii, text.size);
}

static size_t encode_utf8(uint32_t point, char *out)
{
	enum { PAYLOAD_BITS = 6, PAYLOAD = 0x3f, CONTINUATION = 0x80 };
	static const uint32_t limits[MAX_UTF8_LENGTH] = { 0x7f, 0x7ff, 0xffff, MAX_CODE_POINT };
	static const unsigned char leads[MAX_UTF8_LENGTH] = { 0, 0xc0, 0xe0, 0xf0 };
	if (point >= FIRST_ESCAPED_BYTE && point <= LAST_ESCAPED_BYTE) {
		*out = (char)point;
		return 1;
	}
	if (!point || point > MAX_CODE_POINT || (point >= FIRST_SURROGATE && point <= LAST_SURROGATE))
		point = REPLACEMENT_CHARACTER;
	size_t last = 0;
	while (last < MAX_UTF8_LENGTH - 1 && point > limits[last])
		last++;
	for (size_t i = last; i > 0; i--, point >>= PAYLOAD_BITS)
		out[i] = (char)(CONTINUATION | (point & PAYLOAD));
	out[0] = (char)(leads[last] | point);
	return last + 1;
}

char *mf_text_to_utf8(struct mf_text text, const unsigned char *contents)
{
	if (!text.width)
		return strndup((const char *)contents, text.size);
	char *utf8 = malloc(text.size / text.width * MAX_UTF8_LENGTH + 1);
	if (!utf8)
		return NULL;
	size_t length = 0;
	for (size_t at = 0; at < text.size; at += text.width) {
		uint32_t point = 0;
		memcpy(&point, contents + at, text.width);
		length += encode_utf8(point, utf8 + length);
	}
	utf8[length] = '\0';
	return utf8;
}

char *mf_heap_read_string(struct mf_heap heap, uint64_t object)
{
	unsigned char contents[MF_MAX_STRING_LENGTH * sizeof(uint32_t)];
	struct mf_text text;
	if (!has_type_flag(heap, object,
			   heap.layout->unicode.state ? TPFLAGS_UNICODE_SUBCLASS : TPFLAGS_BYTES_SUBCLASS) ||
	    !mf_heap_locate_string(heap, object, &text) ||
	    !mf_snapshot_read(heap.memory, text.address, contents, text.size))
		return NULL;
	return mf_text_to_utf8(text, contents);
}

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
	if (!has_type_flag(heap, dict, TPFLAGS_DICT_SUBCLASS))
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
		 has_type_flag(heap, object, TPFLAGS_INLINE_VALUES))
		values = object + type_field(heap, type, TP_BASICSIZE);
	return values ? locate_keys(heap, type_field(heap, type, layout->heap_type.cached_keys), values) :
			locate_dict(heap, dict);
}

uint64_t mf_heap_attribute(struct mf_heap heap, uint64_t object, const char *name)
{
	uint64_t type = mf_heap_type_of(heap, object);
	if (heap.layout->instance_style != MF_INSTANCE_PLAIN && has_type_flag(heap, object, TPFLAGS_MANAGED_DICT))
		return table_get(heap, locate_managed_attributes(heap, object, type), name);
	int64_t offset = (int64_t)type_field(heap, type, TP_DICTOFFSET);
	return offset > 0 ? mf_heap_dict_get(heap, mf_heap_word(heap, object + (uint64_t)offset), name) : 0;
}
