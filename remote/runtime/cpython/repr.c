#include "runtime/cpython/repr.h"

#include "mixedframes.h"
#include "runtime/cpython/arrays.h"
#include "runtime/cpython/decimals.h"
#include "runtime/cpython/deques.h"
#include "runtime/cpython/liveness.h"
#include "runtime/cpython/members.h"
#include "runtime/cpython/records.h"
#include "runtime/cpython/tensors.h"
#include "runtime/cpython/times.h"

#include <inttypes.h>

#define MAX_DEPTH 5
// An instance leads to half the program, so fewer levels of instances are worth showing.
#define MAX_INSTANCE_DEPTH 2
#define MAX_ITEMS 32
// A container gets no further item once the text is as long as this many of its longest strings, or of the default's.
#define STRINGS_PER_VALUE 4
// A date's time zone and that zone's offset are worth showing even in the innermost container.
#define MAX_LIBRARY_DEPTH (MAX_DEPTH + 3)

enum { EXCEPTION_ARGS = 8 }; // counted from the end of the object header

// One object that is being written, nested in the objects of the `outer` levels.
struct level {
	struct mf_objects objects;
	struct mf_spelling *out;
	const struct level *outer;
	uint64_t object;
	unsigned depth, instance_depth;
	uint64_t shown;
	uint64_t field_names; // of a named tuple; else 0
	bool is_cut, is_damaged, checks_liveness;
};

static size_t enough_text(size_t max_string)
{
	return STRINGS_PER_VALUE * MF_MAX(max_string, MF_DEFAULT_INNER_STRING);
}

// NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it.

static void repr(const struct level *outer, uint64_t object);

static bool is_in_cycle(const struct level *level)
{
	for (const struct level *outer = level->outer; outer; outer = outer->outer)
		if (outer->object == level->object)
			return true;
	return false;
}

// False when there is no room for another item.
static bool start_item(struct level *level)
{
	level->is_cut |= level->shown == MAX_ITEMS || level->out->length > enough_text(level->out->max_string);
	if (!level->is_cut)
		mf_spell(level->out, level->shown++ ? ", " : "");
	return !level->is_cut;
}

static bool add_item(struct mf_dict_entry entry, void *arg)
{
	struct level *level = arg;
	if (!start_item(level))
		return false;
	struct mf_heap heap = level->objects.heap;
	if (level->field_names &&
	    mf_spell_name(heap, mf_heap_tuple_item(heap, level->field_names, level->shown - 1), level->out))
		mf_spell(level->out, "=");
	repr(level, entry.key);
	if (entry.value) {
		mf_spell(level->out, ": ");
		repr(level, entry.value);
	}
	return true;
}

static uint64_t add_sequence(struct level *level, uint64_t sequence, bool is_list)
{
	struct mf_heap heap = level->objects.heap;
	uint64_t count = mf_heap_field(heap, sequence, MF_OB_SIZE);
	uint64_t items = is_list ? mf_heap_field(heap, sequence, MF_LIST_ITEMS) : sequence + heap.layout->tuple.items;
	level->is_damaged = level->checks_liveness && count && !mf_snapshot_read(heap.memory, items, NULL, MF_WORD);
	for (uint64_t i = 0; i < count && !level->is_damaged &&
			     add_item((struct mf_dict_entry){ .key = mf_heap_word(heap, items + i * MF_WORD) }, level);
	     i++)
		;
	return count;
}

// Gives how many items the container has in all.
static uint64_t add_items(struct level *level, enum mf_kind kind)
{
	struct mf_heap heap = level->objects.heap;
	switch (kind) {
	case MF_KIND_DICT:
		level->is_damaged = mf_heap_is_instance(heap, level->object, "collections.OrderedDict") ?
					    !mf_heap_each_in_order(heap, level->object, add_item, level) :
					    !mf_heap_each_entry(heap, level->object, add_item, level);
		return mf_heap_dict_size(heap, level->object);
	case MF_KIND_SET:
	case MF_KIND_FROZENSET:
		level->is_damaged = !mf_heap_each_in_set(heap, level->object, add_item, level);
		return mf_heap_set_size(heap, level->object);
	case MF_KIND_DEQUE:
		level->is_damaged = !mf_heap_each_in_deque(heap, level->object, add_item, level);
		return mf_heap_deque_size(heap, level->object);
	case MF_KIND_EXCEPTION:
		return add_sequence(level, mf_heap_field(heap, level->object, EXCEPTION_ARGS), false);
	default:
		return add_sequence(level, level->object, kind == MF_KIND_LIST);
	}
}

static void repr_container(struct level *level, enum mf_kind kind, const char *opening, const char *closing)
{
	mf_spell(level->out, opening);
	bool is_closed = is_in_cycle(level);
	level->is_cut = is_closed || level->depth > MAX_DEPTH;
	uint64_t count = add_items(level, kind);
	if (count > level->shown) {
		mf_spell(level->out, level->shown ? ", " : "");
		if (level->is_damaged)
			mf_spell(level->out, "<unreadable>");
		else
			mf_spell_format(level->out, level->shown ? "... (%" PRIu64 " more)" : "...",
					count - level->shown);
	}
	mf_spell(level->out, kind == MF_KIND_TUPLE && count == 1 && level->shown && !level->field_names ? "," : "");
	mf_spell(level->out, closing);
}

static bool add_attribute(struct mf_dict_entry entry, void *arg)
{
	struct level *level = arg;
	if (!start_item(level))
		return false;
	if (!mf_spell_name(level->objects.heap, entry.key, level->out))
		repr(level, entry.key);
	mf_spell(level->out, "=");
	repr(level, entry.value);
	return true;
}

static bool add_slot(const char *name, uint64_t value, void *arg)
{
	struct level *level = arg;
	if (!start_item(level))
		return false;
	mf_spell_format(level->out, "%s=", name);
	repr(level, value);
	return true;
}

static void repr_instance(struct level *level, const char *name)
{
	struct mf_spelling *out = level->out;
	size_t start = out->length;
	bool is_closed = ++level->instance_depth > MAX_INSTANCE_DEPTH || level->depth > MAX_DEPTH || is_in_cycle(level);
	mf_spell_format(out, "%s(", name);
	if (!is_closed) {
		mf_heap_each_slot(level->objects.heap, level->object, add_slot, level);
		mf_heap_each_attribute(level->objects.heap, level->object, add_attribute, level);
	}
	if (level->shown) {
		mf_spell(out, level->is_cut ? ", ...)" : ")");
		return;
	}
	out->length = start;
	mf_spell_format(out, "<%s object at 0x%" PRIx64 ">", name, level->object);
}

static void repr_deque(struct level *level, bool is_named)
{
	int64_t maxlen = mf_heap_deque_maxlen(level->objects.heap, level->object);
	repr_container(level, MF_KIND_DEQUE, is_named ? "[" : "deque([", "]");
	if (maxlen >= 0)
		mf_spell_format(level->out, ", maxlen=%" PRId64, maxlen);
	mf_spell(level->out, is_named ? "" : ")");
}

static bool repr_builtin(struct level *level, enum mf_kind kind, bool is_named)
{
	bool is_frozen = kind == MF_KIND_FROZENSET && !is_named;
	switch (kind) {
	case MF_KIND_LIST:
		repr_container(level, kind, "[", "]");
		return true;
	case MF_KIND_TUPLE:
		level->field_names = mf_field_names(level->objects, level->object);
		repr_container(level, kind, level->field_names ? "" : "(", level->field_names ? "" : ")");
		return true;
	case MF_KIND_EXCEPTION:
		repr_container(level, kind, "", "");
		level->instance_depth++;
		mf_heap_each_attribute(level->objects.heap, level->object, add_attribute, level);
		return true;
	case MF_KIND_SET:
	case MF_KIND_FROZENSET:
		if (mf_heap_set_size(level->objects.heap, level->object))
			repr_container(level, kind, is_frozen ? "frozenset({" : "{", is_frozen ? "})" : "}");
		else if (!is_named)
			mf_spell(level->out, is_frozen ? "frozenset()" : "set()");
		return true;
	case MF_KIND_DICT:
		repr_container(level, kind, "{", "}");
		return true;
	case MF_KIND_DEQUE:
		repr_deque(level, is_named);
		return true;
	case MF_KIND_ARRAY:
		return mf_repr_numpy_array(level->objects, level->object, level->out);
	default:
		return mf_repr_scalar(level->objects, level->object, kind, level->out);
	}
}

static void repr_nested(const void *outer, uint64_t object)
{
	repr(outer, object);
}

static bool repr_of_library(const struct level *level, enum mf_kind kind)
{
	struct mf_nested nested = { repr_nested, level };
	switch (kind) {
	case MF_KIND_DECIMAL:
	case MF_KIND_PURE_DECIMAL:
		return mf_repr_decimal(level->objects, level->object, level->out);
	case MF_KIND_ENUM:
		return mf_repr_enum(level->objects, level->object, nested, level->out);
	case MF_KIND_UUID:
		return mf_repr_uuid(level->objects, level->object, level->out);
	case MF_KIND_PATH:
		return mf_repr_path(level->objects, level->object, level->out);
	case MF_KIND_NUMPY_SCALAR:
		return mf_repr_numpy_scalar(level->objects, level->object, level->out);
	case MF_KIND_JAX_ARRAY:
		return mf_repr_jax_array(level->objects, level->object, level->out);
	case MF_KIND_TENSOR:
		return mf_repr_tensor(level->objects, level->object, level->out);
	default:
		return mf_repr_time(level->objects, level->object, nested, level->out);
	}
}

static void repr(const struct level *outer, uint64_t object)
{
	struct level level = { outer->objects,
			       outer->out,
			       outer,
			       object,
			       outer->depth + 1,
			       outer->instance_depth,
			       .checks_liveness = outer->checks_liveness };
	if (level.checks_liveness && !mf_is_live(level.objects, object)) {
		mf_spell_format(level.out, object ? "<no live object at 0x%" PRIx64 ">" : "<NULL>", object);
		return;
	}
	const struct mf_type_note *type = mf_note_on(level.objects, object);
	size_t start = level.out->length;
	if (type->kind >= MF_KIND_FIRST_OF_LIBRARIES && type->kind < MF_KIND_FIRST_WITHOUT_REPR &&
	    level.depth <= MAX_LIBRARY_DEPTH && repr_of_library(&level, type->kind))
		return;
	if (type->kind == MF_KIND_OTHER || type->kind >= MF_KIND_FIRST_OF_LIBRARIES) {
		level.out->length = start;
		repr_instance(&level, type->name);
		return;
	}
	bool is_named = type->kind == MF_KIND_EXCEPTION || (type->is_subclass && type->kind != MF_KIND_TYPE);
	if (is_named)
		mf_spell_format(level.out, "%s(", type->name);
	if (repr_builtin(&level, type->kind, is_named)) {
		mf_spell(level.out, is_named ? ")" : "");
		return;
	}
	level.out->length = start;
	mf_spell_format(level.out, "<unreadable at 0x%" PRIx64 ">", object);
}

// NOLINTEND(misc-no-recursion)

void mf_repr(struct mf_objects objects, uint64_t object, struct mf_spelling *out)
{
	objects.heap.reach = MF_TABLE_REACH;
	repr(&(struct level){ .objects = objects, .out = out }, object);
}

bool mf_repr_if_live(struct mf_objects objects, uint64_t object, struct mf_spelling *out)
{
	if (!mf_is_live(objects, object))
		return false;
	objects.heap.reach = MF_TABLE_REACH;
	out->max_string = mf_kind_of(objects, object) == MF_KIND_STR ? MF_DEFAULT_STRING : MF_DEFAULT_INNER_STRING;
	repr(&(struct level){ .objects = objects, .out = out, .checks_liveness = true }, object);
	return true;
}
