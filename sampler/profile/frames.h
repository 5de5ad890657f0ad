// frames.h: the distinct functions and frames of a profile. Equal frames are stored once, whatever their process.
#pragma once

#include "common/list.h"

// What code a frame runs, and so where a sample's time goes. Saved profiles hold these numbers.
enum category {
	CATEGORY_PYTHON,
	CATEGORY_INTERPRETER,
	CATEGORY_NATIVE,
	CATEGORY_JIT,
	CATEGORY_SYSTEM,
	CATEGORY_GAP,
	CATEGORY_ROOT,	   // no code: a process, a thread, or the lack of frames
	CATEGORY_LANGUAGE, // code in a language other than Python, such as Java
	CATEGORY_MACHINE,  // the work of that language's virtual machine
	CATEGORIES,
};

// Stands for a sample with no frames to show.
#define EMPTY_STACK_LABEL "<no Python frames>"
// Stands for a sample whose frames are all hidden.
#define HIDDEN_STACK_LABEL "<hidden frames>"

// What tells frames of one function apart.
enum frame_detail {
	DETAIL_PYTHON_LINES = 1 << 0, // and those of all that function_is_by_source
	DETAIL_NATIVE_LINES = 1 << 1, // except in the interpreter and the C library
	DETAIL_JIT_RUN = 1 << 2,
	DETAIL_GUESSED = 1 << 3,
	DETAIL_ALL = DETAIL_PYTHON_LINES | DETAIL_NATIVE_LINES | DETAIL_JIT_RUN | DETAIL_GUESSED,
};

// Texts are not escaped, and are NULL if not known.
struct function {
	size_t index;
	enum category category;
	bool is_nameless; // `name` is a module and an offset
	unsigned flags;	  // MF_FRAME_MARKER and MF_FRAME_TRANSLATED
	const char *name, *file, *module, *module_path, *build_id;
	const char *language; // set for CATEGORY_LANGUAGE and CATEGORY_MACHINE, and only for those
};

struct frame {
	size_t index;
	const struct function *function;
	int line;
	unsigned flags; // MF_FRAME_ bits
};

// A zeroed struct is empty.
struct frames {
	unsigned detail;
	LIST(struct function *) functions;
	LIST(struct frame *) all;
	void *function_tree, *frame_tree;
};

// Gives the stored frame that equals `seen`, by its readable name. Keeps no reference to `seen`, and ignores its
// `inlined_into`. A frame of a virtual machine needs its `language` set; see process_info_attribute.
const struct frame *frames_add(struct frames *frames, const struct mf_frame *seen);
// Likewise for a frame of another table, or one that the caller has filled in. It loses the detail that `frames` lacks.
const struct frame *frames_add_like(struct frames *frames, const struct frame *other);
const struct frame *frames_add_root(struct frames *frames, const char *name);
// Renumbers functions and frames in the order of their names.
void frames_sort(struct frames *frames);
// Frees all functions and frames, and keeps `detail`.
void frames_clear(struct frames *frames);

// That of the first function that has one, or NULL.
const char *frames_language(const struct frames *frames);

bool category_has_language(enum category category);
// "Java code" or "Java VM", for a category that has a language. To be freed, and not escaped.
char *category_title(enum category category, const char *language);
enum category category_of(const struct mf_frame *seen);
enum category frame_category(const struct frame *frame);
// As label_is_by_source.
bool function_is_by_source(const struct function *function);
// The file of a function that is known by its source, or another function's module. Never NULL.
const char *function_origin(const struct function *function);
// The frame in the library's form, for the functions of labels.h. The texts are borrowed.
struct mf_frame frame_for_labels(const struct frame *frame);
