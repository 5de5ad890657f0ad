// layout.h: where CPython keeps things, as byte offsets. Members are named after CPython's fields.
#pragma once

#include "runtime/linetable.h"
#include "target/target.h"

#define MF_PYTHON(major, minor) ((major) << 8 | (minor))
#define MF_PYTHON_MAJOR(version) ((version) >> 8)
#define MF_PYTHON_MINOR(version) ((version)&0xff)

// How a thread's Python frames are linked, and so how they are placed among the native frames.
enum mf_frame_style {
	MF_FRAMES_OBJECTS, // to 3.10: one PyFrameObject for each call of the evaluator
	MF_FRAMES_CFRAMES, // 3.11: each call of the evaluator has a _PyCFrame on the C stack
	MF_FRAMES_SHIMS,   // from 3.12: each call of the evaluator links in a frame on the C stack
};

enum mf_gil_style {
	MF_GIL_CURRENT_THREAD, // _PyThreadState_Current points to the holder
	MF_GIL_IN_RUNTIME,
	MF_GIL_BY_INTERPRETER, // through a pointer, since interpreters may share one
};

enum mf_dict_style { MF_DICT_OPEN_TABLE, MF_DICT_COMPACT, MF_DICT_COMPACT_WITH_KINDS };

// Where an instance keeps its attributes, if its type has no tp_dictoffset.
enum mf_instance_style { MF_INSTANCE_PLAIN, MF_INSTANCE_TWO_POINTERS, MF_INSTANCE_TAGGED_POINTER, MF_INSTANCE_INLINE };

// An offset of 0 means "no such field" wherever the field could not be the first of its structure.
struct mf_cpython_layout {
	unsigned version;
	bool free_threaded;
	enum mf_frame_style frame_style;
	enum mf_line_style line_style;
	enum mf_gil_style gil_style;
	enum mf_dict_style dict_style;
	enum mf_instance_style instance_style;
	struct {
		uint32_t interpreters_head, gil, gc_collecting;
	} runtime;
	struct {
		uint32_t next, threads_head, modules, gil, own_gil, gc, gc_collecting;
	} interp;
	struct {
		uint32_t last_holder, locked;
	} gil;
	struct {
		uint32_t next, interp, thread_id, native_thread_id, frame, cframe, root_cframe, base_frame, status;
		uint32_t context_ver;
	} tstate;
	struct {
		uint32_t previous, current_frame;
	} cframe;
	struct {
		uint32_t previous, code, instruction, owner, tlbc_index, generator;
		uint32_t locals, namespace, value_stack, stack_top, state;
	} frame;
	struct {
		uint32_t filename, name, firstlineno, linetable, bytecode, firsttraceable, tlbc;
		// To 3.10, the names are in three tuples that follow each other, and `kinds` is 0.
		uint32_t argcount, kwonlyargcount, flags, names, kinds, code_string;
	} code;
	struct {
		uint32_t size, type;
	} object;
	struct {
		uint32_t items;
	} tuple;
	struct {
		uint32_t frame, state; // from 3.11 the frame is a part of the generator
		int8_t created, suspended, awaiting;
	} generator;
	struct {
		uint32_t state, coro; // counted from the end of the object header; the name follows the coroutine
	} task;
	struct {
		uint32_t size, data;
	} bytes;
	struct {
		uint32_t length, state, kind_bit, ascii_size, compact_size; // all 0 on 2.7, where names are bytes
	} unicode;
	struct {
		uint32_t cached_keys, qualname; // counted from the end of the object header
	} heap_type;
};

// Reads the version that the start of _PyRuntime holds from 3.13 on. False if something else is there.
bool mf_cpython_read_published_version(struct mf_target *target, uint64_t runtime, uint32_t *hex_version);

enum mf_layout_status {
	MF_LAYOUT_KNOWN,
	MF_LAYOUT_UNKNOWN,    // as the version is
	MF_LAYOUT_DIFFERENT,  // the published table is not that of the version's final release
	MF_LAYOUT_UNREADABLE, // the table is
};

// `runtime` is the address of _PyRuntime.
enum mf_layout_status mf_cpython_load_layout(struct mf_target *target, uint64_t runtime, uint32_t hex_version,
					     struct mf_cpython_layout *ret);

#define MF_CPYTHON_SUPPORTED "2.7 and 3.6 to 3.15"

// PY_VERSION_HEX.
#define MF_HEX_MAJOR_MINOR(hex) ((hex) >> 16)
#define MF_HEX_MAJOR(hex) ((hex) >> 24)
#define MF_HEX_MINOR(hex) ((hex) >> 16 & 0xff)
#define MF_HEX_MICRO(hex) ((hex) >> 8 & 0xff)
#define MF_HEX_LEVEL(hex) ((hex) >> 4 & 0xf)
#define MF_HEX_SERIAL(hex) ((hex)&0xf)
#define MF_HEX_VERSION(major, minor, micro, level, serial) \
	((major) << 24 | (minor) << 16 | (micro) << 8 | (level) << 4 | (serial))
enum mf_release_level { MF_ALPHA = 0xa, MF_BETA, MF_CANDIDATE, MF_FINAL = 0xf };
