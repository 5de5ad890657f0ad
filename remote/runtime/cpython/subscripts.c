#include "runtime/cpython/subscripts.h"

#include "runtime/cpython/classes.h"
#include "runtime/cpython/lookup.h"

#include <inttypes.h>

static struct mf_error *take_value(struct mf_query *query, const struct mf_path_step *key)
{
	struct mf_lookup lookup = mf_look_up_key(query->objects, query->object, key);
	if (lookup.is_incomplete)
		return mf_error_new(MF_UNSUPPORTED, "%s has no such key in the entries that were read (at most %d)",
				    query->subject, MF_LOOKUP_REACH);
	if (!lookup.value)
		return mf_error_new(MF_BAD_DATA, "%s has no such key%s", query->subject,
				    lookup.has_other_keys ? " among those that can be compared without running code" :
							    "");
	query->object = lookup.value;
	return NULL;
}

static bool spell_character(struct mf_query *query, enum mf_kind kind, uint64_t index)
{
	struct mf_heap heap = query->objects.heap;
	struct mf_text text = { .address = query->object + heap.layout->bytes.data };
	if (kind == MF_KIND_STR && heap.layout->unicode.state && !mf_heap_locate_string(heap, query->object, &text))
		return false;
	unsigned char character[sizeof(uint32_t)];
	size_t size = text.width ? text.width : 1;
	if (!mf_snapshot_read(heap.memory, text.address + index * size, character, size))
		return false;
	if (kind == MF_KIND_STR)
		mf_spell_string(&query->spelling, character, size, text.width);
	else
		mf_spell_format(&query->spelling, "%d", character[0]);
	query->object = 0;
	return true;
}

static bool read_element(struct mf_query *query, enum mf_kind kind, uint64_t index)
{
	struct mf_heap heap = query->objects.heap;
	if (kind == MF_KIND_STR || kind == MF_KIND_BYTES)
		return spell_character(query, kind, index);
	uint64_t items = kind == MF_KIND_LIST ? mf_heap_field(heap, query->object, MF_LIST_ITEMS) :
						query->object + heap.layout->tuple.items;
	return mf_snapshot_word(heap.memory, items + index * MF_WORD, &query->object);
}

static struct mf_error *take_element(struct mf_query *query, enum mf_kind kind, const struct mf_path_step *key)
{
	if (key->kind != MF_PATH_INTEGER)
		return mf_error_new(MF_BAD_DATA, "%s (of type %s) takes only an integer as its subscript",
				    query->subject, mf_query_type_name(query));
	uint64_t length = mf_heap_field(query->objects.heap, query->object, MF_OB_SIZE);
	uint64_t index = (uint64_t)key->integer + (key->integer < 0 ? length : 0);
	if (index >= length)
		return mf_error_new(MF_BAD_DATA, "%s has no item %" PRId64 ": its length is %" PRIu64, query->subject,
				    key->integer, length);
	return read_element(query, kind, index) ? NULL :
						  mf_error_new(MF_BAD_DATA, "%s: its item %" PRId64 " cannot be read",
							       query->subject, key->integer);
}

struct mf_error *mf_take_item(struct mf_query *query, const struct mf_path_step *key)
{
	enum mf_kind kind = mf_kind_of(query->objects, query->object);
	if (kind != MF_KIND_DICT && kind != MF_KIND_LIST && kind != MF_KIND_TUPLE && kind != MF_KIND_STR &&
	    kind != MF_KIND_BYTES)
		return mf_error_new(MF_UNSUPPORTED,
				    "%s is of type %s; only the items of a list, tuple, dict, str or bytes can be read",
				    query->subject, mf_query_type_name(query));
	uint64_t owner = mf_find_own_getitem(query->objects, mf_heap_type_of(query->objects.heap, query->object));
	if (owner)
		return mf_refuse_method(query, owner, "__getitem__");
	return kind == MF_KIND_DICT ? take_value(query, key) : take_element(query, kind, key);
}
