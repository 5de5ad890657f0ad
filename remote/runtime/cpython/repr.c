#include "runtime/cpython/repr.h"

#include "runtime/cpython/tables.h"

#include <inttypes.h>

#define MAX_DEPTH 5
// An instance leads to half the program, so fewer levels of instances are worth showing.
#define MAX_INSTANCE_DEPTH 2
#define MAX_ITEMS 32
#define ENOUGH_TEXT MF_KIB
#define MAX_SLOTS 256
// A table that has been emptied can still be huge.
#define TABLE_REACH 16384

enum { EXCEPTION_ARGS = 8 }; // counted from the end of the object header
enum { MEMBER_IS_OBJECT = 16 };

struct member_definition {
	uint64_t name;
	int32_t type;
	uint64_t offset, flags, doc;
};

// One object that is being written, nested in the objects of the `outer` levels.
struct level {
	struct mf_objects objects;
	struct mf_spelling *out;
	const struct level *outer;
	uint64_t object;
	unsigned depth, instance_depth;
	uint64_t shown;
	bool is_cut, is_damaged;
};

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
	level->is_cut |= level->shown == MAX_ITEMS || level->out->length > ENOUGH_TEXT;
	if (!level->is_cut)
		mf_spell(level->out, level->shown++ ? ", " : "");
	return !level->is_cut;
}

static bool add_item(struct mf_dict_entry entry, void *arg)
{
	struct level *level = arg;
	if (!start_item(level))
		return false;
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
	for (uint64_t i = 0;
	     i < count && add_item((struct mf_dict_entry){ .key = mf_heap_word(heap, items + i * MF_WORD) }, level);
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
	mf_spell(level->out, kind == MF_KIND_TUPLE && count == 1 && level->shown ? "," : "");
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

// The attributes that __slots__ made, those of the base classes first.
static void add_slots(struct level *level, uint64_t type, unsigned bases)
{
	struct mf_heap heap = level->objects.heap;
	if (bases == MF_MAX_BASES || !(mf_heap_field(heap, type, MF_TP_FLAGS) & MF_TPFLAGS_HEAPTYPE))
		return;
	add_slots(level, mf_heap_field(heap, type, MF_TP_BASE), bases + 1);
	uint64_t members = mf_heap_field(heap, type, MF_TP_MEMBERS);
	struct member_definition member;
	for (size_t i = 0;
	     i < MAX_SLOTS && mf_snapshot_read(heap.memory, members + i * sizeof member, &member, sizeof member) &&
	     member.name;
	     i++) {
		char name[UINT8_MAX];
		uint64_t value =
			member.type == MEMBER_IS_OBJECT ? mf_heap_word(heap, level->object + member.offset) : 0;
		if (value && mf_heap_read_c_string(heap, member.name, name, sizeof name) && start_item(level)) {
			mf_spell_format(level->out, "%s=", name);
			repr(level, value);
		}
	}
}

static void repr_instance(struct level *level, const char *name)
{
	struct mf_spelling *out = level->out;
	size_t start = out->length;
	bool is_closed = ++level->instance_depth > MAX_INSTANCE_DEPTH || level->depth > MAX_DEPTH || is_in_cycle(level);
	mf_spell_format(out, "%s(", name);
	if (!is_closed) {
		add_slots(level, mf_heap_type_of(level->objects.heap, level->object), 0);
		mf_heap_each_attribute(level->objects.heap, level->object, add_attribute, level);
	}
	if (level->shown) {
		mf_spell(out, level->is_cut ? ", ...)" : ")");
		return;
	}
	out->length = start;
	mf_spell_format(out, "<%s object at 0x%" PRIx64 ">", name, level->object);
}

static bool repr_builtin(struct level *level, enum mf_kind kind, bool is_named)
{
	bool is_frozen = kind == MF_KIND_FROZENSET && !is_named;
	switch (kind) {
	case MF_KIND_LIST:
		repr_container(level, kind, "[", "]");
		return true;
	case MF_KIND_TUPLE:
		repr_container(level, kind, "(", ")");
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
	default:
		return mf_repr_scalar(level->objects, level->object, kind, level->out);
	}
}

static void repr(const struct level *outer, uint64_t object)
{
	struct level level = { outer->objects,	      outer->out, outer, object, outer->depth + 1,
			       outer->instance_depth, .shown = 0 };
	const struct mf_type_note *type = mf_note_on(level.objects, object);
	if (type->kind == MF_KIND_OTHER || type->kind >= MF_KIND_FIRST_WITHOUT_REPR) {
		repr_instance(&level, type->name);
		return;
	}
	size_t start = level.out->length;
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
	objects.heap.reach = TABLE_REACH;
	repr(&(struct level){ .objects = objects, .out = out }, object);
}
