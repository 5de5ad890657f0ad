#include "runtime/cpython/kinds.h"

#include "runtime/cpython/tables.h"

#define MAX_TYPE_NAME 200
// How many of a class's attributes are searched for `_fields`.
#define CLASS_REACH 1024

#define ANY \
	{ \
		0, UINT32_MAX \
	}
#define PYTHON_2 \
	{ \
		0, MF_PYTHON(2, 7) \
	}
#define PYTHON_3 \
	{ \
		MF_PYTHON(3, 0), UINT32_MAX \
	}

// clang-format off
static const struct {
	const char *name;
	enum mf_kind kind;
	unsigned versions[2];
} known_types[] = {
	{ "NoneType", MF_KIND_NONE, ANY }, { "ellipsis", MF_KIND_ELLIPSIS, ANY }, { "bool", MF_KIND_BOOL, ANY },
	{ "int", MF_KIND_INT, PYTHON_3 }, { "int", MF_KIND_SMALL_INT, PYTHON_2 }, { "long", MF_KIND_INT, PYTHON_2 },
	{ "float", MF_KIND_FLOAT, ANY }, { "complex", MF_KIND_COMPLEX, ANY },
	{ "str", MF_KIND_STR, ANY }, { "bytes", MF_KIND_BYTES, PYTHON_3 }, { "bytearray", MF_KIND_BYTEARRAY, PYTHON_3 },
	{ "list", MF_KIND_LIST, ANY }, { "tuple", MF_KIND_TUPLE, ANY }, { "dict", MF_KIND_DICT, ANY },
	{ "set", MF_KIND_SET, PYTHON_3 }, { "frozenset", MF_KIND_FROZENSET, PYTHON_3 },
	{ "BaseException", MF_KIND_EXCEPTION, PYTHON_3 }, { "type", MF_KIND_TYPE, ANY },
	{ "function", MF_KIND_FUNCTION, PYTHON_3 }, { "module", MF_KIND_MODULE, ANY },
	{ "numpy.ndarray", MF_KIND_ARRAY, ANY }, { "cell", MF_KIND_CELL, ANY }, { "frame", MF_KIND_FRAME, ANY },
	{ "weakref", MF_KIND_WEAKREF, ANY }, { "weakref.ReferenceType", MF_KIND_WEAKREF, ANY },
	{ "generator", MF_KIND_GENERATOR, ANY }, { "coroutine", MF_KIND_COROUTINE, ANY },
	{ "async_generator", MF_KIND_COROUTINE, ANY }, { "coroutine_wrapper", MF_KIND_AWAIT_WRAPPER, ANY },
	{ "async_generator_asend", MF_KIND_AWAIT_WRAPPER, ANY }, { "async_generator_athrow", MF_KIND_AWAIT_WRAPPER, ANY },
	{ "anext_awaitable", MF_KIND_AWAIT_WRAPPER, ANY }, { "_asyncio.Task", MF_KIND_TASK, ANY },
	{ "collections.deque", MF_KIND_DEQUE, ANY }, { "decimal.Decimal", MF_KIND_DECIMAL, ANY },
	{ "datetime.date", MF_KIND_DATE, ANY }, { "datetime.time", MF_KIND_TIME, ANY },
	{ "datetime.datetime", MF_KIND_DATETIME, ANY }, { "datetime.timedelta", MF_KIND_TIMEDELTA, ANY },
	{ "datetime.timezone", MF_KIND_TIMEZONE, ANY }, { "zoneinfo.ZoneInfo", MF_KIND_ZONEINFO, ANY },
	{ "numpy.number", MF_KIND_NUMPY_SCALAR, ANY }, { "numpy.bool", MF_KIND_NUMPY_SCALAR, ANY },
	{ "numpy.bool_", MF_KIND_NUMPY_SCALAR, ANY }, { "numpy.datetime64", MF_KIND_NUMPY_SCALAR, ANY },
	{ "numpy.timedelta64", MF_KIND_NUMPY_SCALAR, ANY },
	{ "torch._C.TensorBase", MF_KIND_TENSOR, ANY }, { "torch._C._TensorBase", MF_KIND_TENSOR, ANY },
	{ "jaxlib._jax.ArrayImpl", MF_KIND_JAX_ARRAY, ANY },
};

// Those that are written in Python.
static const struct {
	const char *module, *name;
	enum mf_kind kind;
} known_classes[] = {
	{ "uuid", "UUID", MF_KIND_UUID }, { "decimal", "Decimal", MF_KIND_PURE_DECIMAL },
	{ "pathlib", "PurePath", MF_KIND_PATH }, { "pathlib._local", "PurePath", MF_KIND_PATH },
};
// clang-format on

static bool read_name(struct mf_heap heap, uint64_t type, char name[MAX_TYPE_NAME])
{
	return mf_heap_read_c_string(heap, mf_heap_field(heap, type, MF_TP_NAME), name, MAX_TYPE_NAME);
}

static bool is_of_module(struct mf_heap heap, uint64_t type, const char *module)
{
	return mf_heap_string_is(heap, mf_heap_dict_get(heap, mf_heap_field(heap, type, MF_TP_DICT), "__module__"),
				 module);
}

static enum mf_kind kind_of_class(struct mf_heap heap, uint64_t type, const char *name)
{
	MF_EACH_IN(known, known_classes)
		if (strcmp(name, known->name) == 0 && is_of_module(heap, type, known->module))
			return known->kind;
	return MF_KIND_OTHER;
}

// The chain of an IntEnum's bases leads to int, so only its metaclass tells.
static bool is_enum(struct mf_heap heap, uint64_t type)
{
	return mf_heap_is_instance(heap, type, "EnumType") || mf_heap_is_instance(heap, type, "EnumMeta");
}

// A type that C code makes on the heap has its module and a dot in tp_name, but not in __name__. A class has one name,
// which can be anything.
static bool is_class(struct mf_heap heap, uint64_t type, const char *name)
{
	enum { NAME_BEFORE_QUALNAME = 2 * MF_WORD }; // ht_name, ht_slots, ht_qualname
	uint32_t qualname = heap.layout->heap_type.qualname;
	return mf_heap_field(heap, type, MF_TP_FLAGS) & MF_TPFLAGS_HEAPTYPE &&
	       (!strchr(name, '.') || !qualname ||
		mf_heap_string_is(heap, mf_heap_field(heap, type, qualname - NAME_BEFORE_QUALNAME), name));
}

static enum mf_kind kind_of_c_type(struct mf_heap heap, const char *name)
{
	unsigned version = heap.layout->version;
	MF_EACH_IN(known, known_types)
		if (version >= known->versions[0] && version <= known->versions[1] && strcmp(name, known->name) == 0)
			return known->kind;
	return MF_KIND_OTHER;
}

// A subclass that is written in C may keep the true time in fields of its own, as pandas' Timestamp and NaT do.
static bool is_time(enum mf_kind kind)
{
	return kind >= MF_KIND_DATE && kind <= MF_KIND_TIMEDELTA;
}

// By the nearest base that we know.
static void find_kind(struct mf_heap heap, uint64_t type, struct mf_type_note *note)
{
	bool has_c_subclass = false;
	char name[MAX_TYPE_NAME];
	for (int depth = 0; type && depth < MF_MAX_BASES && read_name(heap, type, name); depth++) {
		bool is_in_c = !is_class(heap, type, name);
		enum mf_kind kind = is_in_c ? kind_of_c_type(heap, name) : kind_of_class(heap, type, name);
		if (kind != MF_KIND_OTHER) {
			note->kind = has_c_subclass && is_time(kind) ? MF_KIND_OTHER : kind;
			note->is_subclass = depth > 0;
			return;
		}
		has_c_subclass |= is_in_c;
		type = mf_heap_field(heap, type, MF_TP_BASE);
	}
}

static uint64_t find_field_names(struct mf_heap heap, uint64_t type)
{
	heap.reach = CLASS_REACH;
	for (int depth = 0; depth < MF_MAX_BASES && mf_heap_field(heap, type, MF_TP_FLAGS) & MF_TPFLAGS_HEAPTYPE;
	     depth++, type = mf_heap_field(heap, type, MF_TP_BASE)) {
		uint64_t names = mf_heap_dict_get(heap, mf_heap_field(heap, type, MF_TP_DICT), "_fields");
		if (names)
			return mf_heap_has_flag(heap, names, MF_TPFLAGS_TUPLE_SUBCLASS) ? names : 0;
	}
	return 0;
}

const struct mf_type_note *mf_note_on_type(struct mf_objects objects, uint64_t type)
{
	static const union {
		struct mf_type_note note;
		char room_for_name[sizeof(struct mf_type_note) + 1];
	} invalid = { .room_for_name = "" };
	struct mf_type_note *note = mf_map_get(objects.types, type);
	if (note)
		return note;
	struct mf_heap heap = objects.heap;
	char name[MAX_TYPE_NAME];
	if (!mf_heap_is_instance(heap, type, "type") || !read_name(heap, type, name))
		return &invalid.note;
	size_t size = strlen(name) + 1;
	note = mf_malloc(sizeof *note + size);
	if (!note || !mf_map_put(objects.types, type, note)) {
		free(note);
		return &invalid.note;
	}
	*note = (struct mf_type_note){ .kind = is_enum(heap, type) ? MF_KIND_ENUM : MF_KIND_OTHER };
	memcpy(note->name, name, size);
	if (note->kind == MF_KIND_OTHER)
		find_kind(heap, type, note);
	if (note->kind == MF_KIND_TUPLE)
		note->field_names = find_field_names(heap, type);
	return note;
}

uint64_t mf_field_names(struct mf_objects objects, uint64_t object)
{
	uint64_t names = mf_note_on(objects, object)->field_names;
	return names && mf_heap_field(objects.heap, names, MF_OB_SIZE) ==
				       mf_heap_field(objects.heap, object, MF_OB_SIZE) ?
		       names :
		       0;
}
