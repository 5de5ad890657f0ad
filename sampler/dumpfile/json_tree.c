// json_tree.c: keeps the values that YAJL finds.
#include "dumpfile/json.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

struct builder {
	struct json *json;
	char *free_text;
	const char *key;	     // of the next value
	size_t open[JSON_MAX_DEPTH]; // the indices of the lists and objects that have not ended
	size_t depth;
};

static const char *keep_text(struct builder *builder, const void *bytes, size_t size)
{
	char *kept = builder->free_text;
	char *out = kept;
	const char *rest = bytes;
	const char *end = rest + size;
	for (const char *nul; (nul = memchr(rest, '\0', (size_t)(end - rest))); rest = nul + 1)
		out = stpcpy(mempcpy(out, rest, (size_t)(nul - rest)), REPLACEMENT_CHARACTER);
	out = mempcpy(out, rest, (size_t)(end - rest));
	*out = '\0';
	builder->free_text = out + 1;
	return kept;
}

// This and the callbacks give false to end the parsing.
static bool add(struct builder *builder, enum json_type type, const char *text)
{
	struct json *json = builder->json;
	if (json->values.count == JSON_MAX_VALUES) {
		json->error = alloc_format("it has more than %d values", JSON_MAX_VALUES);
		return false;
	}
	if (builder->depth)
		json->values.items[builder->open[builder->depth - 1]].count++;
	list_push(&json->values, ((struct json_value){ .key = builder->key, .text = text, .span = 1, .type = type }));
	builder->key = NULL;
	return true;
}

static bool open_container(struct builder *builder, enum json_type type)
{
	if (builder->depth == JSON_MAX_DEPTH) {
		builder->json->error = alloc_format("it is nested more than %d deep", JSON_MAX_DEPTH);
		return false;
	}
	if (!add(builder, type, NULL))
		return false;
	builder->open[builder->depth++] = builder->json->values.count - 1;
	return true;
}

static int on_null(void *builder)
{
	return add(builder, JSON_NULL, NULL);
}

static int on_boolean(void *builder, int value)
{
	return add(builder, value ? JSON_TRUE : JSON_FALSE, NULL);
}

static int on_number(void *builder, const char *text, size_t size)
{
	return add(builder, JSON_NUMBER, keep_text(builder, text, size));
}

static int on_string(void *builder, const unsigned char *text, size_t size)
{
	return add(builder, JSON_STRING, keep_text(builder, text, size));
}

static int on_key(void *builder, const unsigned char *text, size_t size)
{
	((struct builder *)builder)->key = keep_text(builder, text, size);
	return true;
}

static int on_object(void *builder)
{
	return open_container(builder, JSON_OBJECT);
}

static int on_list(void *builder)
{
	return open_container(builder, JSON_LIST);
}

static int on_end(void *arg)
{
	struct builder *builder = arg;
	size_t index = builder->open[--builder->depth];
	builder->json->values.items[index].span = (uint32_t)(builder->json->values.count - index);
	return true;
}

// YAJL does not check its allocations.
static void *reallocate(void *context, void *memory, size_t size)
{
	return ALLOC_RETRY(realloc(memory, size));
}

static void *allocate(void *context, size_t size)
{
	return reallocate(context, NULL, size);
}

static void release(void *context, void *memory)
{
	free(memory);
}

bool json_parse(struct json *json, const char *text, size_t size)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = on_null,
		.yajl_boolean = on_boolean,
		.yajl_number = on_number,
		.yajl_string = on_string,
		.yajl_start_map = on_object,
		.yajl_map_key = on_key,
		.yajl_end_map = on_end,
		.yajl_start_array = on_list,
		.yajl_end_array = on_end,
	};
	free(json->error);
	json->error = NULL;
	json->values.count = 0;
	// Decoding makes no text longer, and each one's NUL takes the place of a quote or of what ends a number.
	json->texts = reallocate(NULL, json->texts, size + 1);
	struct builder builder = { .json = json, .free_text = json->texts };
	yajl_handle parser =
		yajl_alloc(&callbacks, &(yajl_alloc_funcs){ allocate, reallocate, release, NULL }, &builder);
	yajl_status status = yajl_parse(parser, (const unsigned char *)text, size);
	if (status == yajl_status_ok)
		status = yajl_complete_parse(parser);
	yajl_free(parser);
	return status != yajl_status_error;
}

void json_free(struct json *json)
{
	list_free(&json->values);
	free(json->texts);
	free(json->error);
}
