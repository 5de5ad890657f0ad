#include "runtime/cpython/layout.h"

// clang-format off
#define OBJECTS .object = { .size = 16, .type = 8 }, .tuple.items = 24, .bytes = { .size = 16, .data = 32 }
#define UNICODE(ascii, compact) \
	.unicode = { .length = 16, .state = 32, .kind_bit = 2, .ascii_size = (ascii), .compact_size = (compact) }
#define GIL .gil = { .last_holder = 8, .locked = 16 }
#define OBJECT_FRAMES(lasti, localsplus) .frame_style = MF_FRAMES_OBJECTS, \
	.frame.previous = 24, .frame.code = 32, .frame.namespace = 56, .frame.value_stack = 64, \
	.frame.instruction = (lasti), .frame.locals = (localsplus), .generator.frame = 16
#define CODE_3_6 .code = { .filename = 96, .name = 104, .firstlineno = 36, .linetable = 112, .argcount = 16, \
	.kwonlyargcount = 20, .flags = 32, .names = 64, .code_string = 40 }, .heap_type.qualname = 832
#define CODE_3_8 .code = { .filename = 104, .name = 112, .firstlineno = 40, .linetable = 120, .argcount = 16, \
	.kwonlyargcount = 24, .flags = 36, .names = 72, .code_string = 48 }
#define STATES(is_created, is_suspended, is_awaiting) .generator.created = (is_created), \
	.generator.suspended = (is_suspended), .generator.awaiting = (is_awaiting)
#define SINCE_3_13 .frame_style = MF_FRAMES_SHIMS, .line_style = MF_LINES_LOCATIONS, \
	.gil_style = MF_GIL_BY_INTERPRETER, .dict_style = MF_DICT_COMPACT_WITH_KINDS, \
	.instance_style = MF_INSTANCE_INLINE, .frame.namespace = 40

// Except for the GIL of 3.7, these offsets hold for every patch release. From 3.13 on, CPython publishes the rest.
static const struct mf_cpython_layout layouts[] = {
	{
		.version = MF_PYTHON(2, 7), OBJECT_FRAMES(120, 376), .tuple.items = 24,
		.line_style = MF_LINES_UNSIGNED_LNOTAB, .dict_style = MF_DICT_OPEN_TABLE,
		.object = { .size = 16, .type = 8 }, .bytes = { .size = 16, .data = 36 },
		.interp = { .threads_head = 8, .modules = 16 },
		.tstate = { .next = 0, .interp = 8, .frame = 16, .thread_id = 144 },
		.code = { .filename = 80, .name = 88, .firstlineno = 96, .linetable = 104, .argcount = 16, .flags = 28,
			  .names = 56 },
	}, {
		.version = MF_PYTHON(3, 6), OBJECTS, UNICODE(48, 72), OBJECT_FRAMES(120, 376),
		.line_style = MF_LINES_LNOTAB, .dict_style = MF_DICT_COMPACT,
		.interp = { .threads_head = 8, .modules = 16 },
		.tstate = { .next = 8, .interp = 16, .frame = 24, .thread_id = 152 },
		CODE_3_6,
	}, {
		.version = MF_PYTHON(3, 7), OBJECTS, UNICODE(48, 72), OBJECT_FRAMES(104, 360), GIL,
		.line_style = MF_LINES_LNOTAB, .gil_style = MF_GIL_IN_RUNTIME, .dict_style = MF_DICT_COMPACT,
		.runtime = { .interpreters_head = 24, .gil = 1264, .gc_collecting = 632 },
		.interp = { .threads_head = 8, .modules = 40 },
		.tstate = { .next = 8, .interp = 16, .frame = 24, .thread_id = 176 },
		.tstate.context_ver = 264,
		CODE_3_6,
	}, {
		.version = MF_PYTHON(3, 8), OBJECTS, UNICODE(48, 72), OBJECT_FRAMES(104, 360), GIL,
		.line_style = MF_LINES_LNOTAB, .gil_style = MF_GIL_IN_RUNTIME, .dict_style = MF_DICT_COMPACT,
		.runtime = { .interpreters_head = 32, .gil = 1152, .gc_collecting = 544 },
		.interp = { .threads_head = 8, .modules = 56 },
		.tstate = { .next = 8, .interp = 16, .frame = 24, .thread_id = 176 },
		.tstate.context_ver = 248,
		CODE_3_8, .frame.stack_top = 72, .task = { 56, 96 },
		.heap_type.qualname = 848,
	}, {
		.version = MF_PYTHON(3, 9), OBJECTS, UNICODE(48, 72), OBJECT_FRAMES(104, 360), GIL,
		.line_style = MF_LINES_LNOTAB, .gil_style = MF_GIL_IN_RUNTIME, .dict_style = MF_DICT_COMPACT,
		.runtime = { .interpreters_head = 32, .gil = 352 },
		.interp = { .threads_head = 8, .modules = 856, .gc_collecting = 816 },
		.tstate = { .next = 8, .interp = 16, .frame = 24, .thread_id = 176 },
		.tstate.context_ver = 248,
		.frame.generator = 96,
		CODE_3_8, .frame.stack_top = 72, .task = { 64, 136 },
		.heap_type.qualname = 840,
	}, {
		.version = MF_PYTHON(3, 10), OBJECTS, UNICODE(48, 72), OBJECT_FRAMES(96, 352), GIL,
		.line_style = MF_LINES_LINETABLE, .gil_style = MF_GIL_IN_RUNTIME, .dict_style = MF_DICT_COMPACT,
		.runtime = { .interpreters_head = 32, .gil = 352 },
		.interp = { .threads_head = 8, .modules = 856, .gc_collecting = 816 },
		.tstate = { .next = 8, .interp = 16, .frame = 24, .cframe = 48, .thread_id = 176, .root_cframe = 264 },
		.tstate.context_ver = 248,
		.cframe = { .previous = 8 }, .frame.generator = 88,
		CODE_3_8, .frame.stack_top = 80, .frame.state = 108, STATES(-2, -1, -1), .task = { 72, 144 },
		.heap_type.qualname = 848,
	}, {
		.version = MF_PYTHON(3, 11), OBJECTS, UNICODE(48, 72), GIL,
		.frame_style = MF_FRAMES_CFRAMES, .line_style = MF_LINES_LOCATIONS, .gil_style = MF_GIL_IN_RUNTIME,
		.dict_style = MF_DICT_COMPACT_WITH_KINDS, .instance_style = MF_INSTANCE_TWO_POINTERS,
		.runtime = { .interpreters_head = 40, .gil = 360 },
		.interp = { .threads_head = 16, .modules = 888, .gc_collecting = 848 },
		.tstate = { .next = 8, .interp = 16, .cframe = 56, .thread_id = 152, .native_thread_id = 160,
			    .root_cframe = 336 },
		.tstate.context_ver = 232,
		.cframe = { .current_frame = 8, .previous = 16 },
		.frame = { .code = 32, .previous = 48, .instruction = 56, .owner = 69, .locals = 72, .namespace = 24,
			   .stack_top = 64 },
		.code = { .firstlineno = 72, .filename = 112, .name = 128, .linetable = 136, .firsttraceable = 168,
			  .bytecode = 184, .argcount = 56, .kwonlyargcount = 64, .flags = 48, .names = 96, .kinds = 104 },
		.generator.frame = 80, .generator.state = 75, STATES(-2, -1, -1), .task = { 72, 120 },
		.heap_type = { 856, 848 },
	}, {
		.version = MF_PYTHON(3, 12), OBJECTS, UNICODE(40, 56), GIL,
		.frame_style = MF_FRAMES_SHIMS, .line_style = MF_LINES_LOCATIONS, .gil_style = MF_GIL_BY_INTERPRETER,
		.dict_style = MF_DICT_COMPACT_WITH_KINDS, .instance_style = MF_INSTANCE_TAGGED_POINTER,
		.runtime = { .interpreters_head = 40 },
		.interp = { .threads_head = 72, .gil = 384, .modules = 944, .gc_collecting = 312 },
		.tstate = { .next = 8, .interp = 16, .cframe = 56, .thread_id = 136, .native_thread_id = 144,
			    .root_cframe = 272 },
		.tstate.context_ver = 216,
		.cframe = { .current_frame = 0, .previous = 8 },
		.frame = { .code = 0, .previous = 8, .instruction = 56, .owner = 70, .locals = 72, .namespace = 40,
			   .stack_top = 64 },
		.code = { .firstlineno = 68, .filename = 112, .name = 128, .linetable = 136, .firsttraceable = 176,
			  .bytecode = 192, .argcount = 52, .kwonlyargcount = 60, .flags = 48, .names = 96, .kinds = 104 },
		.generator.frame = 72, .generator.state = 67, STATES(-2, -1, -1), .task = { 72, 120 },
		.heap_type = { 864, 856 },
	},
	{ .version = MF_PYTHON(3, 13), SINCE_3_13, .heap_type = { 864, 856 }, STATES(-3, -2, -1), .task = { 80, 104 } },
	{ .version = MF_PYTHON(3, 14), SINCE_3_13, .heap_type = { 864, 856 }, STATES(-3, -2, -1), .task = { 88, 112 } },
	{ .version = MF_PYTHON(3, 15), SINCE_3_13, .heap_type = { 872, 864 }, STATES(0, 1, 2), .task = { 88, 112 } },
};

// Before PyGC_Head was given a wider alignment, the GIL came earlier in _PyRuntime.
#define FIRST_3_7_WITH_WIDE_GC_HEAD 5
#define GIL_IN_EARLY_3_7 1176

#define FIRST_PUBLISHING_VERSION MF_PYTHON(3, 13)
#define PUBLISHING_VERSIONS 3
#define FIELD(member, ...) { offsetof(struct mf_cpython_layout, member), { __VA_ARGS__ } }

// Where _Py_DebugOffsets gives each offset in 3.13, 3.14 and 3.15; 0 where it does not.
static const struct {
	size_t member;
	uint16_t position[PUBLISHING_VERSIONS];
} published_fields[] = {
	FIELD(runtime.interpreters_head,  40,  40,  40),
	FIELD(interp.next,                64,  64,  64),
	FIELD(interp.threads_head,        72,  72,  72),
	FIELD(interp.modules,             88,  96,  96),
	FIELD(interp.gil,                112, 120, 120),
	FIELD(interp.own_gil,            120, 128, 128),
	FIELD(interp.gc,                  80,  88,  88),
	FIELD(interp.gc_collecting,      576, 656, 760), // from interp.gc
	FIELD(gil.locked,                136, 144, 144),
	FIELD(gil.last_holder,           144, 152, 152),
	FIELD(tstate.next,               168, 192, 192),
	FIELD(tstate.interp,             176, 200, 200),
	FIELD(tstate.frame,              184, 208, 208),
	FIELD(tstate.base_frame,           0,   0, 216),
	FIELD(tstate.thread_id,          192, 216, 240),
	FIELD(tstate.native_thread_id,   200, 224, 248),
	FIELD(tstate.status,             216, 240, 264),
	FIELD(frame.previous,            232, 256, 320),
	FIELD(frame.code,                240, 264, 328),
	FIELD(frame.instruction,         248, 272, 336),
	FIELD(frame.owner,               264, 288, 352),
	FIELD(frame.tlbc_index,            0, 304, 368),
	FIELD(frame.locals,              256, 280, 344),
	FIELD(frame.stack_top,             0, 296, 360),
	FIELD(generator.frame,             0, 680, 808),
	FIELD(generator.state,             0, 688, 816),
	FIELD(tuple.items,               408, 456, 552),
	FIELD(code.argcount,             320, 360, 424),
	FIELD(code.names,                328, 368, 432),
	FIELD(code.kinds,                336, 376, 440),
	FIELD(code.filename,             280, 320, 384),
	FIELD(code.name,                 296, 336, 400), // co_qualname
	FIELD(code.linetable,            304, 344, 408),
	FIELD(code.firstlineno,          312, 352, 416),
	FIELD(code.bytecode,             344, 384, 448),
	FIELD(code.tlbc,                   0, 392, 456),
	FIELD(object.size,               352, 400, 464),
	FIELD(object.type,               360, 408, 472),
	FIELD(bytes.size,                520, 600, 696),
	FIELD(bytes.data,                528, 608, 704),
	FIELD(unicode.state,             544, 624, 720),
	FIELD(unicode.length,            552, 632, 728),
	FIELD(unicode.ascii_size,        560, 640, 736),
};
// clang-format on

#define PUBLISHED_SIZE 824
#define PUBLISHED_COOKIE "xdebugpy"
#define PUBLISHED_VERSION 8
#define PUBLISHED_FREE_THREADED 16
#define MAX_PLAUSIBLE_OFFSET (16 * MF_MIB)

// Not published: _co_firsttraceable and co_extra come last before the bytecode, or before co_tlbc.
#define FIRSTTRACEABLE_FROM_END 16
#define FLAGS_BEFORE_ARGCOUNT 4
#define KWONLYARGCOUNT_AFTER_ARGCOUNT 8
// Published only after 3.13. The first two are counted from the end of the object header.
enum { GENERATOR_FRAME_IN_3_13 = 56, GENERATOR_STATE_IN_3_13 = 51, STACK_TOP_IN_3_13 = 64 };
#define CONTEXT_VER_AFTER_THREAD_ID 64
#define UTF8_FIELDS_SIZE 16
#define KIND_BIT 2
#define KIND_BIT_AFTER_INTERNED_BYTE 8 // free-threaded, from 3.14

bool mf_cpython_read_published_version(struct mf_target *target, uint64_t runtime, uint32_t *hex_version)
{
	unsigned char start[PUBLISHED_VERSION + MF_WORD];
	if (!mf_target_read(target, runtime, start, sizeof start) ||
	    memcmp(start, PUBLISHED_COOKIE, strlen(PUBLISHED_COOKIE)) != 0)
		return false;
	*hex_version = (uint32_t)mf_load_word(start + PUBLISHED_VERSION);
	return true;
}

// Whether the table had the shape that we know: fields from its start to its end are where every version has them.
static bool is_consistent(const struct mf_cpython_layout *layout)
{
	enum { NEXT_IN_TSTATE = 8, INTERP_IN_TSTATE = 16, QUALNAME_AFTER_FILENAME = 16, DATA_AFTER_SIZE = 16 };
	return layout->tstate.next == NEXT_IN_TSTATE && layout->tstate.interp == INTERP_IN_TSTATE &&
	       layout->code.name == layout->code.filename + QUALNAME_AFTER_FILENAME &&
	       layout->object.type + MF_WORD == layout->object.size && layout->bytes.size == layout->object.size &&
	       layout->bytes.data == layout->bytes.size + DATA_AFTER_SIZE &&
	       layout->unicode.length == layout->object.size;
}

static bool read_published(const unsigned char published[PUBLISHED_SIZE], struct mf_cpython_layout *layout)
{
	for (size_t i = 0; i < MF_COUNT(published_fields); i++) {
		size_t position = published_fields[i].position[layout->version - FIRST_PUBLISHING_VERSION];
		uint64_t offset = position ? mf_load_word(published + position) : 0;
		if (offset > MAX_PLAUSIBLE_OFFSET)
			return false;
		*(uint32_t *)((char *)layout + published_fields[i].member) = (uint32_t)offset;
	}
	layout->free_threaded = mf_load_word(published + PUBLISHED_FREE_THREADED) != 0;
	layout->interp.gc_collecting += layout->interp.gc;
	layout->gil.locked -= layout->interp.own_gil;
	layout->gil.last_holder -= layout->interp.own_gil;
	layout->code.firsttraceable =
		(layout->code.tlbc ? layout->code.tlbc : layout->code.bytecode) - FIRSTTRACEABLE_FROM_END;
	layout->tstate.context_ver = layout->tstate.thread_id + CONTEXT_VER_AFTER_THREAD_ID;
	layout->code.flags = layout->code.argcount - FLAGS_BEFORE_ARGCOUNT;
	layout->code.kwonlyargcount = layout->code.argcount + KWONLYARGCOUNT_AFTER_ARGCOUNT;
	if (layout->version == MF_PYTHON(3, 13)) {
		layout->generator.frame = layout->object.size + GENERATOR_FRAME_IN_3_13;
		layout->generator.state = layout->object.size + GENERATOR_STATE_IN_3_13;
		layout->frame.stack_top = STACK_TOP_IN_3_13;
	}
	layout->unicode.compact_size = layout->unicode.ascii_size + UTF8_FIELDS_SIZE;
	layout->unicode.kind_bit =
		layout->free_threaded && layout->version >= MF_PYTHON(3, 14) ? KIND_BIT_AFTER_INTERNED_BYTE : KIND_BIT;
	return true;
}

enum mf_layout_status mf_cpython_load_layout(struct mf_target *target, uint64_t runtime, uint32_t hex_version,
					     struct mf_cpython_layout *ret)
{
	// Structures are frozen from the first release candidate on.
	if (MF_HEX_LEVEL(hex_version) < MF_CANDIDATE)
		return MF_LAYOUT_UNKNOWN;
	for (size_t i = 0; i < MF_COUNT(layouts); i++) {
		if (layouts[i].version != MF_HEX_MAJOR_MINOR(hex_version))
			continue;
		*ret = layouts[i];
		if (ret->version == MF_PYTHON(3, 7) && MF_HEX_MICRO(hex_version) < FIRST_3_7_WITH_WIDE_GC_HEAD) {
			ret->runtime.gil = GIL_IN_EARLY_3_7;
			ret->runtime.gc_collecting = 0;
		}
		if (ret->version < FIRST_PUBLISHING_VERSION)
			return MF_LAYOUT_KNOWN;
		unsigned char published[PUBLISHED_SIZE];
		if (!mf_target_read(target, runtime, published, sizeof published))
			return MF_LAYOUT_UNREADABLE;
		return read_published(published, ret) && is_consistent(ret) ? MF_LAYOUT_KNOWN : MF_LAYOUT_DIFFERENT;
	}
	return MF_LAYOUT_UNKNOWN;
}
