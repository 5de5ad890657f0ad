#include "python_heap.h"

#include "runtime/cpython/objects.h"
#include "runtime/literals.h"

#include <limits.h>
#include <math.h>

// What follows is CPython's, and counts from the end of the object header unless it says otherwise.
enum { TYPE_SIZE = MF_TP_MRO + MF_WORD, FUNCTION_WORDS = 12, MEMBER_IS_OBJECT = 16 };
enum { STR_COMPACT = 1 << 3, STR_ASCII = 1 << 4, LONG_TAG_BITS = 3 };
enum { LOG2_INDICES = 3, INDICES = 1 << LOG2_INDICES, INLINE_VALUES_VALID = 1 << 24 };
enum { DICT_BEFORE_OBJECT = 24, VALUES_BEFORE_OBJECT = 32 };
enum { CO_VARARGS = 4, FAST_CELL = 0x40, YIELD_FROM = 72, RESUME_AFTER_AWAIT = 3 };
enum { CODE_SIZE = 200, MAX_VALUES = 32 }; // enough for any version, and for what is made here

struct builder {
	struct seed *seed;
	struct mf_cpython_layout layout;
	uint64_t type, str, tuple, dict, bytes; // types
};

struct values {
	size_t count;
	uint64_t items[MAX_VALUES];
};

#define VALUES(...) ((struct values){ MF_COUNT(((uint64_t[]){ __VA_ARGS__ })), { __VA_ARGS__ } })

// From 3.13 the offsets come from the target, so those of 3.12 serve as well as any.
struct mf_cpython_layout python_layout(size_t version)
{
	static const unsigned minors[PYTHON_VERSIONS] = { 7, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
	unsigned major = version ? 3 : 2;
	unsigned minor = minors[version];
	struct mf_cpython_layout layout;
	REQUIRE(mf_cpython_load_layout(NULL, 0, MF_HEX_VERSION(major, MF_MIN(minor, 12), 0, MF_FINAL, 0), &layout) ==
		MF_LAYOUT_KNOWN);
	layout.version = MF_PYTHON(major, minor);
	if (layout.version >= MF_PYTHON(3, 13)) {
		layout.instance_style = MF_INSTANCE_INLINE;
		layout.generator.created--;
		layout.generator.suspended--;
	}
	return layout;
}

static void set_field(struct builder *builder, uint64_t object, uint64_t offset, uint64_t value)
{
	seed_set_word(builder->seed, object + builder->layout.object.size + offset, value);
}

static uint64_t new_blank(struct builder *builder, uint64_t type, size_t whole_size)
{
	uint64_t object = seed_allocate(builder->seed, whole_size);
	seed_set_word(builder->seed, object, 1); // its count of references
	seed_set_word(builder->seed, object + builder->layout.object.type, type);
	return object;
}

static uint64_t new_object(struct builder *builder, uint64_t type, struct values fields)
{
	uint64_t object = new_blank(builder, type, builder->layout.object.size);
	seed_store(builder->seed, fields.items, fields.count * MF_WORD);
	return object;
}

static uint64_t new_c_string(struct builder *builder, const char *text)
{
	return seed_store(builder->seed, text, strlen(text) + 1);
}

static uint64_t new_type(struct builder *builder, const char *name, uint64_t flags)
{
	size_t size = flags & MF_TPFLAGS_MANAGED_DICT ? builder->layout.heap_type.cached_keys + MF_WORD : TYPE_SIZE;
	uint64_t type = new_blank(builder, builder->type, builder->layout.object.size + size);
	set_field(builder, type, MF_TP_NAME, new_c_string(builder, name));
	set_field(builder, type, MF_TP_FLAGS, flags);
	set_field(builder, type, MF_TP_GETATTRO, 1); // any function that all types share
	uint64_t order = new_object(builder, builder->tuple, VALUES(1, type));
	set_field(builder, type, MF_TP_MRO, order);
	set_field(builder, type, MF_TP_DICT, order); // reads as an empty dict
	return type;
}

// The only one of its type.
static uint64_t new_builtin(struct builder *builder, const char *type_name, struct values fields)
{
	return new_object(builder, new_type(builder, type_name, 0), fields);
}

static uint64_t new_bytes(struct builder *builder, uint64_t type, const void *bytes, size_t size)
{
	uint64_t object = new_blank(builder, type, builder->layout.bytes.data + size);
	set_field(builder, object, MF_OB_SIZE, size);
	seed_set(builder->seed, object + builder->layout.bytes.data, bytes, size);
	return object;
}

static uint64_t new_wide_str(struct builder *builder, const void *text, size_t length, unsigned width)
{
	const struct mf_cpython_layout *layout = &builder->layout;
	if (!layout->unicode.state)
		return new_bytes(builder, builder->str, text, length * width);
	uint64_t object = new_blank(builder, builder->str,
				    width == 1 ? layout->unicode.ascii_size : layout->unicode.compact_size);
	seed_store(builder->seed, text, length * width);
	set_field(builder, object, MF_OB_SIZE, length);
	seed_set_word(builder->seed, object + layout->unicode.state,
		      (width | STR_COMPACT | (width == 1 ? STR_ASCII : 0)) << layout->unicode.kind_bit);
	return object;
}

static uint64_t new_str(struct builder *builder, const char *text)
{
	return new_wide_str(builder, text, strlen(text), 1);
}

static uint64_t new_tuple(struct builder *builder, struct values items)
{
	uint64_t tuple = new_object(builder, builder->tuple, VALUES(items.count));
	seed_store(builder->seed, items.items, items.count * MF_WORD);
	return tuple;
}

// The keys of a dictionary with one entry.
static uint64_t new_keys(struct builder *builder, const char *key, uint64_t value)
{
	uint64_t name = new_str(builder, key);
	if (builder->layout.dict_style == MF_DICT_OPEN_TABLE)
		return SEED_STORE_WORDS(builder->seed, 0, name, value);
	if (builder->layout.dict_style == MF_DICT_COMPACT)
		return SEED_STORE_WORDS(builder->seed, 0, INDICES, 0, 0, 1, 0, 0, name, value);
	return SEED_STORE_WORDS(builder->seed, 0, LOG2_INDICES << CHAR_BIT, 0, 1, 0, 0, name, value);
}

static uint64_t new_dict(struct builder *builder, const char *key, uint64_t value)
{
	uint64_t keys = new_keys(builder, key, value);
	return new_object(builder, builder->dict,
			  builder->layout.dict_style == MF_DICT_OPEN_TABLE ? VALUES(1, 1, 0, keys) :
									     VALUES(1, 0, keys, 0));
}

static uint64_t new_int(struct builder *builder, uint64_t digits)
{
	bool is_tagged = builder->layout.version >= MF_PYTHON(3, 12);
	return new_builtin(builder, builder->layout.version == MF_PYTHON(2, 7) ? "long" : "int",
			   VALUES(is_tagged ? digits << LONG_TAG_BITS : digits, INT64_MAX));
}

static uint64_t new_with_dict(struct builder *builder, uint64_t type, const char *attribute, uint64_t value)
{
	set_field(builder, type, MF_TP_DICTOFFSET, builder->layout.object.size);
	return new_object(builder, type, VALUES(new_dict(builder, attribute, value)));
}

static uint64_t new_with_slots(struct builder *builder, uint64_t value)
{
	uint64_t type = new_type(builder, "Slotted", MF_TPFLAGS_HEAPTYPE);
	uint64_t name = new_c_string(builder, "slot");
	uint64_t members =
		SEED_STORE_WORDS(builder->seed, name, MEMBER_IS_OBJECT, builder->layout.object.size, 0, 0, 0);
	set_field(builder, type, MF_TP_MEMBERS, members);
	return new_object(builder, type, VALUES(value));
}

static uint64_t new_with_values(struct builder *builder, uint64_t value)
{
	const struct mf_cpython_layout *layout = &builder->layout;
	if (layout->instance_style == MF_INSTANCE_PLAIN)
		return new_with_dict(builder, new_type(builder, "Plain", MF_TPFLAGS_HEAPTYPE), "field", value);
	uint64_t type =
		new_type(builder, "Managed", MF_TPFLAGS_HEAPTYPE | MF_TPFLAGS_MANAGED_DICT | MF_TPFLAGS_INLINE_VALUES);
	set_field(builder, type, layout->heap_type.cached_keys, new_keys(builder, "field", 0));
	set_field(builder, type, MF_TP_BASICSIZE, layout->object.size);
	seed_allocate(builder->seed, VALUES_BEFORE_OBJECT);
	uint64_t object = new_object(builder, type, VALUES(INLINE_VALUES_VALID, value));
	uint64_t values = object + layout->object.size + MF_WORD;
	if (layout->instance_style == MF_INSTANCE_TWO_POINTERS)
		seed_set_word(builder->seed, object - VALUES_BEFORE_OBJECT, values);
	else if (layout->instance_style == MF_INSTANCE_TAGGED_POINTER)
		seed_set_word(builder->seed, object - DICT_BEFORE_OBJECT, values - 1);
	return object;
}

// Wherever a version keeps the name, it is there.
static uint64_t new_function(struct builder *builder, uint64_t name)
{
	struct values fields = { .count = FUNCTION_WORDS };
	for (size_t i = 0; i < fields.count; i++)
		fields.items[i] = name;
	return new_builtin(builder, "function", fields);
}

static uint64_t new_array(struct builder *builder)
{
	uint64_t shape = SEED_STORE_WORDS(builder->seed, 2, 3);
	uint64_t dtype = new_object(builder, 0, VALUES(new_type(builder, "numpy.float64", 0)));
	return new_builtin(builder, "numpy.ndarray", VALUES(0, 2, shape, 0, 0, dtype));
}

static uint64_t new_class(struct builder *builder, uint64_t base)
{
	uint64_t type = new_type(builder, "Derived", MF_TPFLAGS_HEAPTYPE);
	set_field(builder, type, MF_TP_BASE, base);
	set_field(builder, type, MF_TP_DICT, new_dict(builder, "__module__", new_str(builder, "shop")));
	return type;
}

static uint64_t bits_of(double value)
{
	return mf_load_word(&value);
}

// The first is a cell.
static struct values new_samples(struct builder *builder)
{
	static const uint32_t points[] = { '\'', '\n', 0xe9, 0x2028, 0x4e2d, 0xdc80, 0x1f40d, 0xf0000 };
	uint64_t text = new_str(builder, "text");
	uint64_t pair = new_tuple(builder, VALUES(text, new_int(builder, 2)));
	uint64_t items = SEED_STORE_WORDS(builder->seed, pair, 0);
	uint64_t list = new_builtin(builder, "list", VALUES(2, items));
	seed_set_word(builder->seed, items + MF_WORD, list);
	struct values set = VALUES(1, 1, 1, SEED_STORE_WORDS(builder->seed, pair, 0, text, UINT64_MAX));
	uint64_t derived = new_class(builder, builder->tuple);
	return VALUES(new_builtin(builder, "cell", VALUES(text)), new_dict(builder, "key", list),
		      new_builtin(builder, "NoneType", VALUES(0)), new_builtin(builder, "ellipsis", VALUES(0)),
		      new_builtin(builder, "bool", VALUES(0)), new_builtin(builder, "int", VALUES(1, 1)),
		      new_int(builder, MF_MAX_INTEGER_DIGITS + 1), new_builtin(builder, "float", VALUES(bits_of(M_PI))),
		      new_builtin(builder, "complex", VALUES(bits_of(1), bits_of(-INFINITY))),
		      new_wide_str(builder, points, MF_COUNT(points), sizeof *points),
		      new_bytes(builder, builder->bytes, points, sizeof points),
		      new_builtin(builder, "bytearray", VALUES(1, 0, 0, text)), new_builtin(builder, "set", set),
		      new_builtin(builder, "frozenset", set), new_builtin(builder, "BaseException", VALUES(0, pair)),
		      derived, new_object(builder, derived, VALUES(1, text)), new_function(builder, text),
		      new_with_dict(builder, new_type(builder, "module", 0), "__name__", text), new_array(builder),
		      new_with_slots(builder, new_with_values(builder, list)));
}

// It has a local for each of `names`, and its first instruction is followed by one that awaits.
static uint64_t new_code(struct builder *builder, struct values names)
{
	static const uint8_t bytecode[] = { 0, 0, YIELD_FROM, RESUME_AFTER_AWAIT };
	static const uint8_t kinds[MAX_VALUES] = { FAST_CELL };
	const struct mf_cpython_layout *layout = &builder->layout;
	struct seed *seed = builder->seed;
	uint64_t code = new_blank(builder, new_type(builder, "code", 0), CODE_SIZE);
	uint64_t bytes = new_bytes(builder, builder->bytes, bytecode, sizeof bytecode);
	seed_set_word(seed, code + layout->code.name, names.items[0]);
	seed_set_word(seed, code + layout->code.filename, names.items[0]);
	seed_set_word(seed, code + layout->code.linetable, bytes);
	seed_set_word(seed, code + layout->code.names, new_tuple(builder, names));
	seed_set_number(seed, code + layout->code.argcount, 1, sizeof(int32_t));
	seed_set_number(seed, code + layout->code.flags, CO_VARARGS, sizeof(int32_t));
	if (layout->frame_style == MF_FRAMES_OBJECTS) {
		seed_set_word(seed, code + layout->code.code_string, bytes);
	} else {
		seed_set(seed, code + layout->code.bytecode, bytecode, sizeof bytecode);
		seed_set_word(seed, code + layout->code.kinds, new_bytes(builder, builder->bytes, kinds, names.count));
	}
	return code;
}

static uint64_t new_frame(struct builder *builder, uint64_t code, struct values slots)
{
	const struct mf_cpython_layout *layout = &builder->layout;
	struct seed *seed = builder->seed;
	uint64_t frame = seed_allocate(seed, layout->frame.locals);
	uint64_t locals = seed_store(seed, slots.items, slots.count * MF_WORD);
	bool counts_slots = layout->version >= MF_PYTHON(3, 10) && layout->version <= MF_PYTHON(3, 13);
	size_t index_slots = layout->version >= MF_PYTHON(3, 15);
	seed_set_word(seed, frame + layout->frame.stack_top,
		      counts_slots ? slots.count : locals + (slots.count + index_slots) * MF_WORD);
	seed_set_word(seed, frame + layout->frame.code, code);
	if (layout->frame_style == MF_FRAMES_OBJECTS)
		seed_set_word(seed, frame + layout->frame.value_stack, locals);
	else
		seed_set_word(seed, frame + layout->frame.instruction, code + layout->code.bytecode);
	return frame;
}

// From 3.11 the frame is a part of it, and so must be made right after it.
static uint64_t new_coroutine(struct builder *builder, uint64_t code, uint64_t awaited)
{
	const struct mf_cpython_layout *layout = &builder->layout;
	bool has_frame_inside = layout->frame_style != MF_FRAMES_OBJECTS;
	uint64_t coroutine = new_blank(builder, new_type(builder, "coroutine", 0),
				       layout->generator.frame + (has_frame_inside ? 0 : MF_WORD));
	uint64_t frame = new_frame(builder, code, VALUES(awaited));
	if (!has_frame_inside)
		seed_set_word(builder->seed, coroutine + layout->generator.frame, frame);
	seed_set(builder->seed, has_frame_inside ? coroutine + layout->generator.state : frame + layout->frame.state,
		 &layout->generator.awaiting, sizeof layout->generator.awaiting);
	return coroutine;
}

void seed_add_python_heap(struct seed *seed, size_t version)
{
	struct builder builder = { .seed = seed, .layout = python_layout(version) };
	uint64_t start = seed_allocate(seed, sizeof(struct python_roots));
	builder.type = new_type(&builder, "type", 0);
	seed_set_word(seed, builder.type + builder.layout.object.type, builder.type);
	builder.str = new_type(&builder, "str", MF_TPFLAGS_UNICODE_SUBCLASS | MF_TPFLAGS_BYTES_SUBCLASS);
	builder.tuple = new_type(&builder, "tuple", MF_TPFLAGS_TUPLE_SUBCLASS);
	builder.dict = new_type(&builder, "dict", MF_TPFLAGS_DICT_SUBCLASS);
	builder.bytes = new_type(&builder, "bytes", MF_TPFLAGS_BYTES_SUBCLASS);

	struct values samples = new_samples(&builder);
	struct values names = { .count = samples.count };
	for (size_t i = 0; i < names.count; i++)
		names.items[i] = new_str(&builder, (char[]){ (char)('a' + i), '\0' });
	uint64_t code = new_code(&builder, names);
	uint64_t wrapper = new_builtin(&builder, "coroutine_wrapper", VALUES(new_coroutine(&builder, code, 0)));
	struct python_roots roots = { version, new_frame(&builder, code, samples),
				      new_coroutine(&builder, code, wrapper) };
	seed_set_word(seed, roots.frame + builder.layout.frame.namespace, new_dict(&builder, "global", wrapper));
	seed_set(seed, start, &roots, sizeof roots);
}
