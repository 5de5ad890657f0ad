#include "profile/frames.h"

#include "common/labels.h"
#include "common/text.h"

#include <search.h>
#include <string.h>

bool category_has_language(enum category category)
{
	return category == CATEGORY_LANGUAGE || category == CATEGORY_MACHINE;
}

char *category_title(enum category category, const char *language)
{
	return label_language(language, category == CATEGORY_LANGUAGE ? " code" : " VM");
}

enum category category_of(const struct mf_frame *seen)
{
	if (seen->kind == MF_FRAME_GAP)
		return CATEGORY_GAP;
	if (seen->language)
		return seen->flags & MF_FRAME_INTERPRETER ? CATEGORY_MACHINE : CATEGORY_LANGUAGE;
	if (seen->kind == MF_FRAME_JIT || seen->flags & MF_FRAME_JIT_RUN)
		return CATEGORY_JIT;
	if (seen->kind == MF_FRAME_PYTHON)
		return CATEGORY_PYTHON;
	if (seen->flags & (MF_FRAME_INTERPRETER | MF_FRAME_MARKER))
		return CATEGORY_INTERPRETER;
	return seen->flags & (MF_FRAME_SYSTEM | MF_FRAME_KERNEL) ? CATEGORY_SYSTEM : CATEGORY_NATIVE;
}

enum category frame_category(const struct frame *frame)
{
	return frame->flags & MF_FRAME_JIT_RUN ? CATEGORY_JIT : frame->function->category;
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left;
	const struct function *b = right;
	int order = text_compare(a->name, b->name);
	order = order ? order : COMPARE(a->category, b->category);
	order = order ? order : text_compare(a->file, b->file);
	order = order ? order : text_compare(a->language, b->language);
	order = order ? order : text_compare(a->module_path, b->module_path);
	return order ? order : text_compare(a->build_id, b->build_id);
}

static int compare_frames(const void *left, const void *right)
{
	const struct frame *a = left;
	const struct frame *b = right;
	if (a->function != b->function)
		return COMPARE(a->function->index, b->function->index);
	return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->flags, b->flags);
}

static const struct function *add_function(struct frames *frames, const struct function *key)
{
	struct function **slot = ALLOC_RETRY(tsearch(key, &frames->function_tree, compare_functions));
	if (*slot != key)
		return *slot;
	struct function *function = *slot = alloc_clone(key, sizeof *key);
	function->index = frames->functions.count;
	function->name = alloc_copy(key->name);
	function->file = alloc_copy(key->file);
	function->module = alloc_copy(key->module);
	function->module_path = alloc_copy(key->module_path);
	function->build_id = alloc_copy(key->build_id);
	function->language = alloc_copy(key->language);
	list_push(&frames->functions, function);
	return function;
}

static const struct frame *add_frame(struct frames *frames, struct frame key)
{
	struct frame **slot = ALLOC_RETRY(tsearch(&key, &frames->frame_tree, compare_frames));
	if (*slot == &key) {
		key.index = frames->all.count;
		*slot = alloc_clone(&key, sizeof key);
		list_push(&frames->all, *slot);
	}
	return *slot;
}

bool function_is_by_source(const struct function *function)
{
	return function->category == CATEGORY_PYTHON || function->category == CATEGORY_LANGUAGE ||
	       function->flags & MF_FRAME_TRANSLATED;
}

const struct frame *frames_add_like(struct frames *frames, const struct frame *other)
{
	struct function function = *other->function;
	bool has_line = function_is_by_source(&function) ?
				frames->detail & DETAIL_PYTHON_LINES :
				frames->detail & DETAIL_NATIVE_LINES &&
					(function.category == CATEGORY_NATIVE || function.category == CATEGORY_JIT);
	if (!has_line && !function_is_by_source(&function))
		function.file = NULL;
	unsigned kept = (has_line ? MF_FRAME_LINE_APPROXIMATE : 0) |
			(frames->detail & DETAIL_JIT_RUN ? MF_FRAME_JIT_RUN : 0) |
			(frames->detail & DETAIL_GUESSED ? MF_FRAME_GUESSED : 0);
	return add_frame(frames, (struct frame){ .function = add_function(frames, &function),
						 .line = has_line ? other->line : 0,
						 .flags = other->flags & kept });
}

const struct frame *frames_add(struct frames *frames, const struct mf_frame *seen)
{
	struct mf_frame readable = label_readable(seen);
	struct label_buffer buffer;
	struct function function = {
		.category = seen->kind == MF_FRAME_PYTHON ? CATEGORY_PYTHON : category_of(seen),
		.name = label_function(&readable, LABEL_FUNCTION, &buffer),
		.flags = seen->flags & (MF_FRAME_MARKER | MF_FRAME_TRANSLATED),
		.file = readable.file,
		.module = seen->module,
		.module_path = seen->module_path,
		.build_id = seen->build_id,
		.language = seen->language,
	};
	function.is_nameless = function.name == buffer.text;
	return frames_add_like(frames,
			       &(struct frame){ .function = &function, .line = readable.line, .flags = seen->flags });
}

const struct frame *frames_add_root(struct frames *frames, const char *name)
{
	struct function function = { .category = CATEGORY_ROOT, .name = name };
	return add_frame(frames, (struct frame){ .function = add_function(frames, &function) });
}

static int order_functions(const void *a, const void *b)
{
	return compare_functions(*(void *const *)a, *(void *const *)b);
}

static int order_frames(const void *a, const void *b)
{
	return compare_frames(*(void *const *)a, *(void *const *)b);
}

void frames_sort(struct frames *frames)
{
	list_sort(&frames->functions, order_functions);
	for (size_t i = 0; i < frames->functions.count; i++)
		frames->functions.items[i]->index = i;
	list_sort(&frames->all, order_frames);
	tdestroy(frames->frame_tree, list_keeps_item); // the tree was ordered by the old indices
	frames->frame_tree = NULL;
	for (size_t i = 0; i < frames->all.count; i++) {
		frames->all.items[i]->index = i;
		ALLOC_RETRY(tsearch(frames->all.items[i], &frames->frame_tree, compare_frames));
	}
}

static void free_function(void *item)
{
	struct function *function = item;
	const char *texts[] = { function->name,	       function->file,	   function->module,
				function->module_path, function->build_id, function->language };
	for (size_t i = 0; i < COUNT(texts); i++)
		free((void *)texts[i]);
	free(function);
}

void frames_clear(struct frames *frames)
{
	tdestroy(frames->frame_tree, free);
	tdestroy(frames->function_tree, free_function);
	list_free(&frames->functions);
	list_free(&frames->all);
	*frames = (struct frames){ .detail = frames->detail };
}

const char *frames_language(const struct frames *frames)
{
	EACH(function, &frames->functions)
		if ((*function)->language)
			return (*function)->language;
	return NULL;
}

const char *function_origin(const struct function *function)
{
	const char *origin = function_is_by_source(function) ? function->file : function->module;
	return origin ? origin : "";
}

static enum mf_frame_kind kind_of(const struct function *function)
{
	if (function->category == CATEGORY_JIT || (function->language && !function->module))
		return MF_FRAME_JIT;
	return function->category == CATEGORY_PYTHON ? MF_FRAME_PYTHON :
	       function->category == CATEGORY_GAP    ? MF_FRAME_GAP :
						       MF_FRAME_NATIVE;
}

struct mf_frame frame_for_labels(const struct frame *frame)
{
	const struct function *function = frame->function;
	return (struct mf_frame){ .kind = kind_of(function),
				  .language = function->category == CATEGORY_LANGUAGE ? function->language : NULL,
				  .flags = frame->flags | function->flags,
				  .function = function->name,
				  .reason = function->name,
				  .file = function->file,
				  .line = frame->line,
				  .module = function->is_nameless ? NULL : function->module };
}
