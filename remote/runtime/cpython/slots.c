#include "runtime/cpython/slots.h"

#include "base/util.h"
#include "runtime/cpython/layout.h"

enum {
	TYPE = 0,
	NUMBER = MF_TYPE_AS_NUMBER,
	SEQUENCE = MF_TYPE_AS_SEQUENCE,
	MAPPING = MF_TYPE_AS_MAPPING,
	ASYNC = MF_TYPE_AS_ASYNC,
	BUFFER = MF_TYPE_AS_BUFFER,
};
enum { NONE = MF_NO_SLOT, AM_SEND = 3 };

// clang-format off
static const struct {
	const char *name;
	uint8_t number; // in a PyType_Slot, which the stable ABI fixes; 0 if there is none
	uint8_t table;
	int8_t word, word_in_2_7;
} slots[] = {
	{ "<dealloc>", 52, TYPE, 3, 3 }, { "__getattr__", 57, TYPE, 5, 5 }, { "__setattr__", 68, TYPE, 6, 6 },
	{ "__repr__", 66, TYPE, 8, 8 }, { "__hash__", 59, TYPE, 12, 12 }, { "__call__", 50, TYPE, 13, 13 },
	{ "__str__", 70, TYPE, 14, 14 }, { "__getattribute__", 58, TYPE, 15, 15 }, { "__setattr__", 69, TYPE, 16, 16 },
	{ "<traverse>", 71, TYPE, 20, 20 }, { "<clear>", 51, TYPE, 21, 21 }, { "<compare>", 67, TYPE, 22, 22 },
	{ "__iter__", 62, TYPE, 24, 24 }, { "__next__", 63, TYPE, 25, NONE }, { "__get__", 54, TYPE, 31, 31 },
	{ "__set__", 55, TYPE, 32, 32 }, { "__init__", 60, TYPE, 34, 34 }, { "<alloc>", 47, TYPE, 35, 35 },
	{ "__new__", 65, TYPE, 36, 36 }, { "<free>", 74, TYPE, 37, 37 }, { "<is_gc>", 61, TYPE, 38, 38 },
	{ "__del__", 53, TYPE, 44, 44 }, { "__del__", 80, TYPE, MF_TYPE_FINALIZE, NONE },
	{ "", 82, TYPE, MF_TYPE_VECTORCALL, NONE }, { "__cmp__", 0, TYPE, NONE, MF_TYPE_AS_ASYNC },
	{ "next", 0, TYPE, NONE, 25 },
	{ "__add__", 7, NUMBER, 0, 0 }, { "__sub__", 36, NUMBER, 1, 1 }, { "__mul__", 29, NUMBER, 2, 2 },
	{ "__mod__", 34, NUMBER, 3, 4 }, { "__divmod__", 10, NUMBER, 4, 5 }, { "__pow__", 33, NUMBER, 5, 6 },
	{ "__neg__", 30, NUMBER, 6, 7 }, { "__pos__", 32, NUMBER, 7, 8 }, { "__abs__", 6, NUMBER, 8, 9 },
	{ "__bool__", 9, NUMBER, 9, NONE }, { "__invert__", 27, NUMBER, 10, 11 }, { "__lshift__", 28, NUMBER, 11, 12 },
	{ "__rshift__", 35, NUMBER, 12, 13 }, { "__and__", 8, NUMBER, 13, 14 }, { "__xor__", 38, NUMBER, 14, 15 },
	{ "__or__", 31, NUMBER, 15, 16 }, { "__int__", 26, NUMBER, 16, 18 }, { "__float__", 11, NUMBER, 18, 20 },
	{ "__iadd__", 14, NUMBER, 19, 23 }, { "__isub__", 23, NUMBER, 20, 24 }, { "__imul__", 18, NUMBER, 21, 25 },
	{ "__imod__", 21, NUMBER, 22, 27 }, { "__ipow__", 20, NUMBER, 23, 28 }, { "__ilshift__", 17, NUMBER, 24, 29 },
	{ "__irshift__", 22, NUMBER, 25, 30 }, { "__iand__", 15, NUMBER, 26, 31 }, { "__ixor__", 25, NUMBER, 27, 32 },
	{ "__ior__", 19, NUMBER, 28, 33 }, { "__floordiv__", 12, NUMBER, 29, 34 },
	{ "__truediv__", 37, NUMBER, 30, 35 }, { "__ifloordiv__", 16, NUMBER, 31, 36 },
	{ "__itruediv__", 24, NUMBER, 32, 37 }, { "__index__", 13, NUMBER, 33, 38 },
	{ "__matmul__", 75, NUMBER, 34, NONE }, { "__imatmul__", 76, NUMBER, 35, NONE },
	{ "__div__", 0, NUMBER, NONE, 3 }, { "__nonzero__", 0, NUMBER, NONE, 10 },
	{ "__coerce__", 0, NUMBER, NONE, 17 }, { "__long__", 0, NUMBER, NONE, 19 }, { "__oct__", 0, NUMBER, NONE, 21 },
	{ "__hex__", 0, NUMBER, NONE, 22 }, { "__idiv__", 0, NUMBER, NONE, 26 },
	{ "__len__", 45, SEQUENCE, 0, 0 }, { "__add__", 40, SEQUENCE, 1, 1 }, { "__mul__", 46, SEQUENCE, 2, 2 },
	{ "__getitem__", 44, SEQUENCE, 3, 3 }, { "__getslice__", 0, SEQUENCE, NONE, 4 },
	{ "__setitem__", 39, SEQUENCE, 5, 5 }, { "__setslice__", 0, SEQUENCE, NONE, 6 },
	{ "__contains__", 41, SEQUENCE, 7, 7 }, { "__iadd__", 42, SEQUENCE, 8, 8 }, { "__imul__", 43, SEQUENCE, 9, 9 },
	{ "__len__", 4, MAPPING, 0, 0 }, { "__getitem__", 5, MAPPING, 1, 1 }, { "__setitem__", 3, MAPPING, 2, 2 },
	{ "__await__", 77, ASYNC, 0, NONE }, { "__aiter__", 78, ASYNC, 1, NONE }, { "__anext__", 79, ASYNC, 2, NONE },
	{ "send", 81, ASYNC, AM_SEND, NONE },
	{ "__buffer__", 1, BUFFER, 0, NONE }, { "__release_buffer__", 2, BUFFER, 1, NONE },
	// From 3.15 these four have a second number.
	{ "__buffer__", 88, BUFFER, NONE, NONE }, { "__release_buffer__", 89, BUFFER, NONE, NONE },
	{ "__setitem__", 90, MAPPING, NONE, NONE }, { "__len__", 91, MAPPING, NONE, NONE },
};
// clang-format on

const size_t mf_slot_count = MF_COUNT(slots);

// Where a structure has grown, an older file has something else behind its end.
static bool is_yet_to_come(unsigned version, struct mf_slot slot)
{
	return (slot.table == TYPE && slot.word == MF_TYPE_VECTORCALL && version < MF_PYTHON(3, 8)) ||
	       (slot.table == ASYNC && slot.word == AM_SEND && version < MF_PYTHON(3, 10));
}

struct mf_slot mf_slot_at(unsigned version, size_t index)
{
	struct mf_slot slot = { slots[index].name, slots[index].table, slots[index].word };
	if (version == MF_PYTHON(2, 7))
		slot.word = slots[index].word_in_2_7;
	if (is_yet_to_come(version, slot))
		slot.word = MF_NO_SLOT;
	return slot;
}

const char *mf_slot_name(unsigned number)
{
	MF_EACH_IN(slot, slots)
		if (number && slot->number == number)
			return slot->name;
	return NULL;
}
