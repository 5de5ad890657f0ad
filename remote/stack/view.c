// view.c: chooses which of a stack's named frames people see. It needs no handle, so it serves ended processes too.
#include "base/error.h"
#include "base/map.h"
#include "base/util.h"
#include "base/vec.h"
#include "stack/waits.h"

#include <regex.h>

#define MAX_REGEX_COMPLAINT 128

struct mf_view {
	bool folds;
	MF_VEC(regex_t *) patterns;
	// By the hash of a name. A profile has few names in many stacks, and matching one is slow.
	struct mf_map matching, not_matching;
};

struct stack {
	const struct mf_frame *const *frames;
	enum mf_showing *showing;
	size_t count;
};

struct mf_view *mf_view_create(unsigned flags)
{
	struct mf_view *view = mf_calloc(1, sizeof *view);
	if (view)
		view->folds = flags & MF_READABLE_NAMES && !(flags & MF_ALL_FRAMES);
	return view;
}

void mf_view_free(struct mf_view *view)
{
	if (!view)
		return;
	MF_EACH(pattern, &view->patterns) {
		regfree(*pattern);
		free(*pattern);
	}
	mf_vec_free(&view->patterns);
	mf_map_free(&view->matching, NULL);
	mf_map_free(&view->not_matching, NULL);
	free(view);
}

struct mf_error *mf_view_hide(struct mf_view *view, const char *expression)
{
	if (!*expression)
		return mf_error_new(MF_BAD_DATA, "an empty regular expression would hide every frame");
	regex_t *pattern =
		mf_vec_reserve(&view->patterns, view->patterns.count + 1) ? mf_malloc(sizeof *pattern) : NULL;
	if (!pattern)
		return mf_error_no_memory();
	int status = regcomp(pattern, expression, REG_EXTENDED | REG_NOSUB);
	if (status) {
		char complaint[MAX_REGEX_COMPLAINT];
		regerror(status, pattern, complaint, sizeof complaint);
		free(pattern);
		return mf_error_new(MF_BAD_DATA, "'%s' is not an extended regular expression: %s", expression,
				    complaint);
	}
	view->patterns.items[view->patterns.count++] = pattern;
	mf_map_clear(&view->not_matching, NULL);
	return NULL;
}

static bool matches(struct mf_view *view, const char *name)
{
	if (!name)
		return false;
	uint64_t hash = mf_hash_bytes(name, strlen(name));
	if (mf_map_get(&view->not_matching, hash))
		return false;
	if (mf_map_get(&view->matching, hash))
		return true;
	bool is_match = false;
	MF_EACH(pattern, &view->patterns)
		is_match = is_match || regexec(*pattern, name, 0, NULL, 0) == 0;
	(void)mf_map_put(is_match ? &view->matching : &view->not_matching, hash, view);
	return is_match;
}

// Gaps and markers stay, since without them the other frames would claim more than we know.
static bool is_unwanted(struct mf_view *view, const struct mf_frame *frame)
{
	return frame->kind != MF_FRAME_GAP && !(frame->flags & MF_FRAME_MARKER) &&
	       (matches(view, frame->function) || matches(view, frame->readable.function) ||
		matches(view, frame->file) || matches(view, frame->readable.file) || matches(view, frame->module));
}

// A guess stays in sight, since its callers depend on it.
static void fold(struct stack stack, size_t index)
{
	if (!(stack.frames[index]->flags & MF_FRAME_GUESSED))
		stack.showing[index] = MF_FOLDED;
}

static bool is_program_code(const struct mf_frame *frame)
{
	return !(frame->flags & (MF_FRAME_KERNEL | MF_FRAME_MARKER));
}

// `inner` is the next frame inside that is shown, or NULL. A native wrapper stays where the function that it wraps was
// inlined into it without a trace. The interpreter's own always have a frame further out that stands for them.
static bool adds_nothing(const struct mf_frame *wrapper, const struct mf_frame *inner)
{
	const char *name = wrapper->readable.function;
	return wrapper->kind == MF_FRAME_PYTHON || wrapper->flags & MF_FRAME_INTERPRETER ||
	       (inner && (!name || (inner->readable.function && strcmp(name, inner->readable.function) == 0)));
}

static void fold_wrappers(struct stack stack)
{
	const struct mf_frame *inner = NULL;
	for (size_t i = 0; i < stack.count; i++) {
		const struct mf_frame *frame = stack.frames[i];
		if (frame->flags & MF_FRAME_WRAPPER && adds_nothing(frame, inner))
			fold(stack, i);
		else if (is_program_code(frame))
			inner = frame;
	}
}

static bool is_nameless(const struct mf_frame *frame)
{
	return (frame->kind == MF_FRAME_NATIVE || frame->kind == MF_FRAME_JIT) && !frame->function &&
	       !frame->readable.function && !(frame->flags & MF_FRAME_SIGNAL);
}

// Of the functions through which a wait goes down to the kernel, only the one that the program called is kept.
static void fold_wait(struct stack stack)
{
	size_t outermost = 0;
	for (size_t i = 0; i < stack.count; i++) {
		const struct mf_frame *frame = stack.frames[i];
		if (mf_is_wait_function(frame))
			outermost = i;
		else if (is_program_code(frame) && !mf_may_serve_wait(frame))
			break;
	}
	for (size_t i = 0; i < outermost; i++)
		if (is_program_code(stack.frames[i]))
			fold(stack, i);
}

// Outside a named function of the interpreter, its nameless ones say no more than that a call was passed on.
static void fold_nameless_callers(struct stack stack)
{
	bool has_named_callee = false;
	for (size_t i = 0; i < stack.count; i++) {
		const struct mf_frame *frame = stack.frames[i];
		if (!(frame->flags & MF_FRAME_INTERPRETER))
			has_named_callee = false;
		else if (!is_nameless(frame))
			has_named_callee = true;
		else if (has_named_callee)
			fold(stack, i);
	}
}

static bool share_module(const struct mf_frame *a, const struct mf_frame *b)
{
	return a->kind == b->kind && (a->module_path && b->module_path ? strcmp(a->module_path, b->module_path) == 0 :
									 a->kind == MF_FRAME_JIT);
}

// The outermost frame of a run is where its library was entered, and so the same wherever in there a thread is.
static void fold_nameless_runs(struct stack stack)
{
	size_t kept = stack.count; // of the run under way; `stack.count` outside any
	for (size_t i = 0; i < stack.count; i++) {
		if (stack.showing[i] != MF_SHOWN)
			continue;
		const struct mf_frame *frame = stack.frames[i];
		if (!is_nameless(frame)) {
			// A built-in that only the interpreter's tables name stands for the helpers in its stripped
			// file.
			if (kept != stack.count && !frame->function && frame->readable.function &&
			    share_module(stack.frames[kept], frame))
				fold(stack, kept);
			kept = stack.count;
		} else if (kept == stack.count || !share_module(stack.frames[kept], frame)) {
			kept = i;
		} else if (stack.frames[kept]->flags & ~frame->flags & MF_FRAME_GUESSED) {
			stack.showing[i] = MF_FOLDED;
		} else {
			stack.showing[kept] = MF_FOLDED;
			kept = i;
		}
	}
}

void mf_view_apply(struct mf_view *view, const struct mf_frame *const *frames, size_t count, enum mf_showing *ret)
{
	struct stack stack = { frames, ret, count };
	for (size_t i = 0; i < count; i++)
		ret[i] = MF_SHOWN;
	if (view->folds) {
		fold_wrappers(stack);
		fold_wait(stack);
		fold_nameless_callers(stack);
	}
	for (size_t i = 0; view->patterns.count && i < count; i++)
		if (is_unwanted(view, frames[i]))
			ret[i] = MF_HIDDEN;
	if (view->folds)
		fold_nameless_runs(stack);
}
