#include "runtime/cpython/attributes.h"

#include "runtime/cpython/classes.h"
#include "runtime/cpython/expressions.h"
#include "runtime/cpython/lookup.h"
#include "runtime/cpython/members.h"

#include <inttypes.h>
#include <limits.h>

enum { OLD_INSTANCE_CLASS = 0 }; // counted from the end of the object header

// The types of a PyMemberDef, from structmember.h.
enum { T_SHORT, T_INT, T_LONG, T_FLOAT, T_DOUBLE, T_OBJECT = 6, T_BYTE = 8, T_UBYTE, T_USHORT, T_UINT, T_ULONG };
enum { T_BOOL = 14, T_OBJECT_EX = 16, T_LONGLONG, T_ULONGLONG, T_PYSSIZET };

static const struct {
	int type;
	uint8_t size;
	bool is_signed;
} integer_members[] = {
	{ T_BYTE, sizeof(int8_t), true },      { T_UBYTE, sizeof(int8_t), false },
	{ T_SHORT, sizeof(int16_t), true },    { T_USHORT, sizeof(int16_t), false },
	{ T_INT, sizeof(int32_t), true },      { T_UINT, sizeof(int32_t), false },
	{ T_LONG, sizeof(int64_t), true },     { T_ULONG, sizeof(int64_t), false },
	{ T_LONGLONG, sizeof(int64_t), true }, { T_ULONGLONG, sizeof(int64_t), false },
	{ T_PYSSIZET, sizeof(int64_t), true },
};

// False if the member is no number, or cannot be read.
static bool spell_number(struct mf_snapshot *memory, int type, uint64_t address, struct mf_spelling *out)
{
	float single;
	double real;
	uint64_t bits = 0;
	if (type == T_FLOAT && mf_snapshot_read(memory, address, &single, sizeof single))
		mf_spell_float(out, (double)single);
	else if (type == T_DOUBLE && mf_snapshot_read(memory, address, &real, sizeof real))
		mf_spell_float(out, real);
	else if (type == T_BOOL && mf_snapshot_read(memory, address, &bits, sizeof(char)))
		mf_spell(out, bits ? "True" : "False");
	MF_EACH_IN(integer, integer_members) {
		if (integer->type != type || !mf_snapshot_read(memory, address, &bits, integer->size))
			continue;
		uint64_t sign = UINT64_C(1) << (integer->size * CHAR_BIT - 1);
		if (integer->is_signed)
			mf_spell_format(out, "%" PRId64, (int64_t)((bits ^ sign) - sign));
		else
			mf_spell_format(out, "%" PRIu64, bits);
	}
	return out->length > 0;
}

static struct mf_error *take_member(struct mf_query *query, uint64_t definition, const char *name)
{
	struct mf_snapshot *memory = query->objects.heap.memory;
	struct mf_member_definition member;
	if (!mf_snapshot_read(memory, definition, &member, sizeof member))
		return mf_error_new(MF_BAD_DATA, "%s: the definition of its member %s cannot be read", query->subject,
				    name);
	uint64_t address = query->object + member.offset;
	query->object = 0;
	bool is_object = member.type == T_OBJECT || member.type == T_OBJECT_EX;
	if (is_object ? !mf_snapshot_word(memory, address, &query->object) :
			!spell_number(memory, member.type, address, &query->spelling))
		return mf_error_new(MF_UNSUPPORTED, "%s: its member %s cannot be read as an object or a number",
				    query->subject, name);
	if (!query->object && member.type == T_OBJECT_EX)
		return mf_error_new(MF_BAD_DATA, "%s: its attribute %s is not set", query->subject, name);
	if (!query->object && member.type == T_OBJECT)
		mf_spell(&query->spelling, "None");
	return NULL;
}

static struct mf_error *refuse_descriptor(const struct mf_query *query, struct mf_class_entry entry, const char *name)
{
	return mf_error_new(MF_UNSUPPORTED, "%s: %s.%s is a descriptor (%s), and the program's code is never run",
			    query->subject, mf_note_on_type(query->objects, entry.owner)->name, name,
			    entry.kind == MF_ENTRY_FUNCTION ? "method" : entry.what);
}

// `entry` is of the object's type.
static struct mf_error *take_entry(struct mf_query *query, struct mf_class_entry entry, const char *name)
{
	struct mf_heap heap = query->objects.heap;
	if (entry.kind == MF_ENTRY_MEMBER)
		return take_member(query, entry.place, name);
	if (entry.kind == MF_ENTRY_PLAIN)
		query->object = entry.object;
	else if (entry.kind == MF_ENTRY_TUPLE_FIELD && entry.place < mf_heap_field(heap, query->object, MF_OB_SIZE))
		query->object = mf_heap_tuple_item(heap, query->object, entry.place);
	else if (strcmp(name, "__class__") == 0 && !mf_heap_field(heap, entry.owner, MF_TP_BASE)) // `object` has it
		query->object = mf_heap_type_of(heap, query->object);
	else
		return refuse_descriptor(query, entry, name);
	return NULL;
}

static struct mf_error *report_absence(const struct mf_query *query, const char *name)
{
	static const struct mf_path_step hook = { .length = sizeof "__getattr__" - 1, .text = "__getattr__" };
	struct mf_objects objects = query->objects;
	uint64_t type = mf_heap_type_of(objects.heap, query->object);
	uint64_t owner = mf_find_in_classes(objects, type, &hook).owner;
	if (!owner && mf_kind_of(objects, query->object) == MF_KIND_MODULE &&
	    mf_look_up_own_attribute(objects, query->object, &hook))
		owner = type;
	if (owner)
		return mf_error_new(MF_UNSUPPORTED,
				    "%s stores no attribute %s; that would run %s.__getattr__, "
				    "and the program's code is never run",
				    query->subject, name, mf_note_on_type(objects, owner)->name);
	return mf_error_new(MF_BAD_DATA, "%s (of type %s) stores no attribute %s", query->subject,
			    mf_query_type_name(query), name);
}

static struct mf_error *take_old_style(struct mf_query *query, const struct mf_path_step *name, bool is_instance)
{
	struct mf_objects objects = query->objects;
	uint64_t old_class =
		is_instance ? mf_heap_field(objects.heap, query->object, OLD_INSTANCE_CLASS) : query->object;
	uint64_t found = is_instance ? mf_look_up_own_attribute(objects, query->object, name) : 0;
	if (!found) {
		found = mf_find_in_old_classes(objects, old_class, name);
		if (mf_heap_field(objects.heap, mf_heap_type_of(objects.heap, found), MF_TP_DESCR_GET))
			return mf_error_new(MF_UNSUPPORTED,
					    "%s: its %s is a descriptor (%s), and the program's code is never run",
					    query->subject, name->text, mf_note_on(objects, found)->name);
	}
	if (!found)
		return report_absence(query, name->text);
	query->object = found;
	return NULL;
}

struct mf_error *mf_take_attribute(struct mf_query *query, const struct mf_path_step *name)
{
	struct mf_objects objects = query->objects;
	bool is_old_instance = mf_is_old_style(objects.heap, query->object, "instance");
	if (is_old_instance || mf_is_old_style(objects.heap, query->object, "classobj"))
		return take_old_style(query, name, is_old_instance);
	uint64_t type = mf_heap_type_of(objects.heap, query->object);
	uint64_t interceptor = mf_find_own_getattribute(objects, type);
	if (interceptor)
		return mf_refuse_method(query, interceptor, "__getattribute__");
	struct mf_class_entry of_type = mf_find_in_classes(objects, type, name);
	if (of_type.kind >= MF_ENTRY_DATA_DESCRIPTOR)
		return take_entry(query, of_type, name->text);

	uint64_t own;
	if (mf_kind_of(objects, query->object) == MF_KIND_TYPE) {
		struct mf_class_entry entry = mf_find_in_classes(objects, query->object, name);
		if (entry.kind >= MF_ENTRY_DESCRIPTOR)
			return refuse_descriptor(query, entry, name->text);
		own = entry.object;
	} else {
		own = mf_look_up_own_attribute(objects, query->object, name);
	}
	if (!own)
		return of_type.kind == MF_ENTRY_ABSENT ? report_absence(query, name->text) :
							 take_entry(query, of_type, name->text);
	query->object = own;
	return NULL;
}
