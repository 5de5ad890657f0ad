#include "runtime/cpython/answers.h"

#include "runtime/cpython/attributes.h"
#include "runtime/cpython/dumped_frames.h"
#include "runtime/cpython/liveness.h"
#include "runtime/cpython/locals.h"
#include "runtime/cpython/lookup.h"
#include "runtime/cpython/repr.h"
#include "runtime/cpython/subscripts.h"

#include <inttypes.h>

// f_builtins comes before f_globals to 3.10, and after it since.
static uint64_t builtins_of(struct mf_heap heap, uint64_t frame)
{
	uint64_t words_before = heap.layout->frame_style == MF_FRAMES_OBJECTS ? 2 : 1;
	return mf_heap_word(heap, frame + heap.layout->frame.namespace - words_before * MF_WORD);
}

// Leaves the query's object 0 if the frame sees no such name.
static struct mf_error *take_variable(struct mf_query *query, uint64_t frame, const struct mf_path_step *name)
{
	struct mf_heap heap = query->objects.heap;
	bool is_function = mf_frame_is_of_function(heap, frame);
	bool is_local = mf_find_fast_local(query->objects, frame, name->text, &query->object);
	if (is_local && is_function && !query->object)
		return mf_error_new(MF_BAD_DATA, "the local variable %s has no value at this point", name->text);
	uint64_t scopes[] = { is_function ? 0 : mf_heap_word(heap, frame + heap.layout->frame.namespace),
			      mf_frame_globals(heap, frame), builtins_of(heap, frame) };
	MF_EACH_IN(scope, scopes) {
		if (query->object || !*scope)
			continue;
		struct mf_lookup lookup = mf_look_up_key(query->objects, *scope, name);
		if (lookup.is_incomplete || mf_kind_of(query->objects, *scope) != MF_KIND_DICT)
			return mf_error_new(MF_UNSUPPORTED, "%s: a namespace of the frame cannot be read as a dict",
					    name->text);
		query->object = lookup.value;
	}
	return NULL;
}

static struct mf_error *require_live(const struct mf_query *query)
{
	if (!query->object)
		return mf_error_new(MF_BAD_DATA, "%s is NULL", query->subject);
	if (!mf_is_live(query->objects, query->object))
		return mf_error_new(MF_BAD_DATA, "%s is 0x%" PRIx64 ", where no live object can be read",
				    query->subject, query->object);
	return NULL;
}

// `subject` is the query's, with room for the whole expression.
static struct mf_error *follow(struct mf_query *query, const char *expression, const char *at, char *subject)
{
	for (;;) {
		*(char *)mempcpy(subject, expression, (size_t)(at - expression)) = '\0';
		bool is_spelled = query->spelling.length > 0;
		struct mf_error *error = is_spelled ? NULL : require_live(query);
		if (error || !*at)
			return error;
		struct mf_path_step step;
		const char *complaint =
			mf_read_path_step(&at, query->objects.heap.layout->version == MF_PYTHON(2, 7), &step);
		if (complaint)
			return mf_error_new(MF_UNSUPPORTED, "at \"%s\": %s", at, complaint);
		if (is_spelled)
			return mf_error_new(MF_UNSUPPORTED, "%s is %s, which the program does not store as an object",
					    subject, query->spelling.text);
		error = step.kind == MF_PATH_ATTRIBUTE ? mf_take_attribute(query, &step) : mf_take_item(query, &step);
		if (error)
			return error;
	}
}

struct mf_error *mf_answer(struct mf_objects objects, const struct mf_expression *expression, struct mf_pool *texts,
			   const char **ret)
{
	const char *text = expression->text;
	size_t path_start = expression->frame ? mf_leading_name_length(text) : expression->path_start;
	*ret = NULL;
	if (strlen(text) > MF_MAX_EXPRESSION)
		return mf_error_new(MF_UNSUPPORTED, "the expression is longer than %d bytes", MF_MAX_EXPRESSION);
	if (path_start > strlen(text))
		return mf_error_new(MF_BAD_DATA, "the path starts past the end of the expression");
	char subject[MF_MAX_EXPRESSION + 1];
	struct mf_query query = { objects, expression->object, .subject = subject };
	if (expression->frame) {
		struct mf_path_step name = { .kind = MF_PATH_ATTRIBUTE, .length = path_start };
		memcpy(name.text, text, path_start);
		struct mf_error *error = path_start ? take_variable(&query, expression->frame, &name) : NULL;
		if (error || !query.object)
			return error;
	}
	struct mf_error *error = follow(&query, text, text + path_start, subject);
	if (!error && query.object)
		mf_repr_if_live(objects, query.object, &query.spelling);
	if (!error && query.spelling.text)
		*ret = mf_pool_string(texts, query.spelling.text);
	free(query.spelling.text);
	return error || *ret ? error : mf_error_no_memory();
}
