#include "runtime/cpython/classes.h"

#include "runtime/cpython/lookup.h"
#include "runtime/cpython/scalars.h"

#define MAX_CLASSES 256
#define MAX_TABLE_ROWS 1024
// How many of a class's attributes are searched for a special method.
#define CLASS_REACH 16384

// Counted from the end of the object header.
enum { DESCRIPTOR_TYPE = 0, DESCRIPTOR_DEFINITION = 24, DESCRIPTOR_DEFINITION_IN_2_7 = 16 };
enum { TUPLEGETTER_INDEX = 0, PROPERTY_GETTER = 0, ITEMGETTER_ITEM = 8, OLD_CLASS_BASES = 0, OLD_CLASS_DICT = 8 };
enum { MP_SUBSCRIPT = 8 };

static uint64_t item_or_zero(struct mf_heap heap, uint64_t tuple, size_t index)
{
	return index < mf_heap_field(heap, tuple, MF_OB_SIZE) ? mf_heap_tuple_item(heap, tuple, index) : 0;
}

uint64_t mf_class_in_order(struct mf_heap heap, uint64_t type, size_t position)
{
	return position < MAX_CLASSES ? item_or_zero(heap, mf_heap_field(heap, type, MF_TP_MRO), position) : 0;
}

// From 3.12 a built-in type has no tp_dict. These tables of its own are what its dictionary is made from.
static struct mf_class_entry find_in_tables(struct mf_heap heap, uint64_t owner, const char *name)
{
	static const struct {
		unsigned field, row_size;
		enum mf_class_entry_kind kind;
		const char *what;
	} tables[] = {
		{ MF_TP_METHODS, 4 * MF_WORD, MF_ENTRY_DESCRIPTOR, "method_descriptor" },
		{ MF_TP_MEMBERS, 5 * MF_WORD, MF_ENTRY_MEMBER, "member_descriptor" },
		{ MF_TP_GETSET, 5 * MF_WORD, MF_ENTRY_DATA_DESCRIPTOR, "getset_descriptor" },
	};
	MF_EACH_IN(table, tables) {
		uint64_t row = mf_heap_field(heap, owner, table->field);
		for (size_t i = 0; row && i < MAX_TABLE_ROWS && mf_heap_word(heap, row); i++, row += table->row_size)
			if (mf_snapshot_equals(heap.memory, mf_heap_word(heap, row), name, strlen(name) + 1))
				return (struct mf_class_entry){ table->kind, owner, 0, row, table->what };
	}
	return (struct mf_class_entry){ .kind = MF_ENTRY_ABSENT };
}

// To 3.7 a named tuple's field is property(itemgetter(index)).
static bool read_tuple_field(struct mf_objects objects, uint64_t descriptor, const char *type_name, uint64_t *ret)
{
	struct mf_heap heap = objects.heap;
	if (strcmp(type_name, "_collections._tuplegetter") == 0 || strcmp(type_name, "collections._tuplegetter") == 0) {
		*ret = mf_heap_field(heap, descriptor, TUPLEGETTER_INDEX);
		return true;
	}
	uint64_t getter = mf_heap_field(heap, descriptor, PROPERTY_GETTER);
	return strcmp(type_name, "property") == 0 &&
	       mf_heap_type_is_named(heap, mf_heap_type_of(heap, getter), "operator.itemgetter") &&
	       mf_read_int64(objects, mf_heap_field(heap, getter, ITEMGETTER_ITEM), (int64_t *)ret);
}

static struct mf_class_entry classify(struct mf_objects objects, uint64_t owner, uint64_t object)
{
	struct mf_heap heap = objects.heap;
	uint64_t type = mf_heap_type_of(heap, object);
	struct mf_class_entry entry = { MF_ENTRY_PLAIN, owner, object, .what = mf_note_on_type(objects, type)->name };
	if (!mf_heap_field(heap, type, MF_TP_DESCR_GET))
		return entry;
	if (!mf_heap_field(heap, type, MF_TP_DESCR_SET)) {
		entry.kind = strcmp(entry.what, "function") == 0 ? MF_ENTRY_FUNCTION : MF_ENTRY_DESCRIPTOR;
	} else if (strcmp(entry.what, "member_descriptor") == 0 &&
		   mf_heap_field(heap, object, DESCRIPTOR_TYPE) == owner) {
		entry.kind = MF_ENTRY_MEMBER;
		entry.place = mf_heap_field(heap, object,
					    heap.layout->version == MF_PYTHON(2, 7) ? DESCRIPTOR_DEFINITION_IN_2_7 :
										      DESCRIPTOR_DEFINITION);
	} else {
		bool is_field = mf_heap_field(heap, owner, MF_TP_FLAGS) & MF_TPFLAGS_TUPLE_SUBCLASS &&
				read_tuple_field(objects, object, entry.what, &entry.place);
		entry.kind = is_field ? MF_ENTRY_TUPLE_FIELD : MF_ENTRY_DATA_DESCRIPTOR;
	}
	return entry;
}

// In 2.7 an MRO may hold old-style classes.
static uint64_t dict_of(struct mf_objects objects, uint64_t owner)
{
	return mf_heap_field(objects.heap, owner,
			     mf_kind_of(objects, owner) == MF_KIND_TYPE ? MF_TP_DICT : OLD_CLASS_DICT);
}

struct mf_class_entry mf_find_in_classes(struct mf_objects objects, uint64_t type, const struct mf_path_step *name)
{
	struct mf_class_entry entry = { .kind = MF_ENTRY_ABSENT };
	uint64_t owner;
	for (size_t i = 0; entry.kind == MF_ENTRY_ABSENT && (owner = mf_class_in_order(objects.heap, type, i)); i++) {
		uint64_t dict = dict_of(objects, owner);
		uint64_t object = mf_look_up_key(objects, dict, name).value;
		if (object)
			entry = classify(objects, owner, object);
		else if (!dict)
			entry = find_in_tables(objects.heap, owner, name->text);
	}
	return entry;
}

// Whether the type's tp_getattro is that of `object`, `type` or `module`, whose rules we know.
static bool has_usual_getattro(struct mf_heap heap, uint64_t type)
{
	uint64_t function = mf_heap_field(heap, type, MF_TP_GETATTRO);
	for (int depth = 0; type && depth < MF_MAX_BASES; depth++, type = mf_heap_field(heap, type, MF_TP_BASE))
		if (!(mf_heap_field(heap, type, MF_TP_FLAGS) & MF_TPFLAGS_HEAPTYPE) &&
		    mf_heap_field(heap, type, MF_TP_GETATTRO) == function &&
		    (mf_heap_type_is_named(heap, type, "object") || mf_heap_type_is_named(heap, type, "type") ||
		     mf_heap_type_is_named(heap, type, "module")))
			return true;
	return false;
}

// A class with __getattr__ has a tp_getattro of its own, which yet tries the usual rules first. So the MRO tells.
uint64_t mf_find_own_getattribute(struct mf_objects objects, uint64_t type)
{
	struct mf_heap heap = objects.heap;
	heap.reach = CLASS_REACH;
	if (!mf_heap_field(heap, type, MF_TP_GETATTRO))
		return type; // it has the older tp_getattr
	uint64_t owner;
	for (size_t i = 0; !has_usual_getattro(heap, type) && (owner = mf_class_in_order(heap, type, i)); i++) {
		uint64_t dict = dict_of(objects, owner);
		if ((!dict || mf_heap_dict_get(heap, dict, "__getattribute__")) && !has_usual_getattro(heap, owner))
			return owner;
	}
	return 0;
}

static uint64_t subscript_function(struct mf_heap heap, uint64_t type)
{
	return mf_heap_word(heap, mf_heap_field(heap, type, MF_TP_AS_MAPPING) + MP_SUBSCRIPT);
}

uint64_t mf_find_own_getitem(struct mf_objects objects, uint64_t type)
{
	struct mf_heap heap = objects.heap;
	heap.reach = CLASS_REACH;
	uint64_t container = type;
	for (int depth = 0; depth < MF_MAX_BASES && mf_note_on_type(objects, container)->is_subclass; depth++)
		container = mf_heap_field(heap, container, MF_TP_BASE);
	uint64_t owner;
	for (size_t i = 0; (owner = mf_class_in_order(heap, type, i)) && owner != container; i++) {
		uint64_t dict = dict_of(objects, owner);
		if ((!dict || mf_heap_dict_get(heap, dict, "__getitem__")) &&
		    subscript_function(heap, owner) != subscript_function(heap, container))
			return owner;
	}
	return 0;
}

// Depth first, from left to right.
uint64_t mf_find_in_old_classes(struct mf_objects objects, uint64_t old_class, const struct mf_path_step *name)
{
	struct mf_heap heap = objects.heap;
	uint64_t pending[MAX_CLASSES] = { old_class };
	size_t count = 1;
	for (size_t visits = 0; count && visits < MAX_CLASSES; visits++) {
		uint64_t owner = pending[--count];
		uint64_t object = mf_look_up_key(objects, mf_heap_field(heap, owner, OLD_CLASS_DICT), name).value;
		if (object)
			return object;
		uint64_t bases = mf_heap_field(heap, owner, OLD_CLASS_BASES);
		for (size_t i = MF_MIN(mf_heap_field(heap, bases, MF_OB_SIZE), MAX_CLASSES - count); i-- > 0;)
			pending[count++] = mf_heap_tuple_item(heap, bases, i);
	}
	return 0;
}
