#include "runtime/cpython/lookup.h"

#include "runtime/cpython/expressions.h"
#include "runtime/cpython/scalars.h"

struct search {
	struct mf_objects objects;
	const struct mf_path_step *key;
	uint64_t visited;
	struct mf_lookup result;
};

static bool has_bytes(struct mf_heap heap, uint64_t object, const struct mf_path_step *key)
{
	return mf_heap_field(heap, object, MF_OB_SIZE) == key->length &&
	       mf_snapshot_equals(heap.memory, object + heap.layout->bytes.data, key->text, key->length);
}

static bool has_characters(struct mf_heap heap, uint64_t string, const struct mf_path_step *key)
{
	struct mf_text text;
	if (!mf_heap_locate_string(heap, string, &text) || text.size > key->length * text.width)
		return false;
	size_t matched = 0;
	for (uint64_t at = 0; at < text.size; at += text.width) {
		uint32_t point = 0;
		char encoded[MF_MAX_UTF8_LENGTH] = "";
		if (!mf_snapshot_read(heap.memory, text.address + at, &point, text.width))
			return false;
		size_t length = point ? mf_encode_utf8(point, encoded) : 1;
		if (length > key->length - matched || memcmp(encoded, key->text + matched, length) != 0)
			return false;
		matched += length;
	}
	return matched == key->length;
}

static bool has_number(struct mf_objects objects, uint64_t object, enum mf_kind kind, int64_t wanted)
{
	int64_t integer;
	double real;
	if (kind == MF_KIND_FLOAT)
		return mf_heap_read_body(objects.heap, object, 0, &real, sizeof real) &&
		       (long double)real == (long double)wanted;
	if (kind == MF_KIND_BOOL)
		return mf_is_true(objects.heap, object) == wanted;
	return mf_read_int64(objects, object, &integer) && integer == wanted;
}

static bool is_key(struct search *search, uint64_t object)
{
	struct mf_heap heap = search->objects.heap;
	const struct mf_path_step *key = search->key;
	bool wants_string = key->kind == MF_PATH_STRING || key->kind == MF_PATH_ATTRIBUTE;
	enum mf_kind kind = mf_kind_of(search->objects, object);
	switch (kind) {
	case MF_KIND_NONE:
		return key->kind == MF_PATH_NONE;
	case MF_KIND_BOOL:
	case MF_KIND_INT:
	case MF_KIND_SMALL_INT:
	case MF_KIND_FLOAT:
		return key->kind == MF_PATH_INTEGER && has_number(search->objects, object, kind, key->integer);
	case MF_KIND_BYTES:
		return key->kind == MF_PATH_BYTES && has_bytes(heap, object, key);
	case MF_KIND_STR:
		if (heap.layout->unicode.state)
			return wants_string && has_characters(heap, object, key);
		return (wants_string || key->kind == MF_PATH_BYTES) && has_bytes(heap, object, key); // 2.7
	default:
		search->result.has_other_keys |= kind != MF_KIND_TUPLE;
		return false;
	}
}

static bool check_entry(struct mf_dict_entry entry, void *arg)
{
	struct search *search = arg;
	search->visited++;
	search->result.value = is_key(search, entry.key) ? entry.value : 0;
	return !search->result.value;
}

struct mf_lookup mf_look_up_key(struct mf_objects objects, uint64_t dict, const struct mf_path_step *key)
{
	struct search search = { .objects = objects, .key = key };
	objects.heap.reach = MF_LOOKUP_REACH;
	mf_heap_each_entry(objects.heap, dict, check_entry, &search);
	search.result.is_incomplete = !search.result.value && search.visited < mf_heap_dict_size(objects.heap, dict);
	return search.result;
}

uint64_t mf_look_up_own_attribute(struct mf_objects objects, uint64_t object, const struct mf_path_step *name)
{
	struct search search = { .objects = objects, .key = name };
	objects.heap.reach = MF_LOOKUP_REACH;
	mf_each_own_attribute(objects.heap, object, check_entry, &search);
	return search.result.value;
}
