// json.h: a JSON text as a tree, and its values by key and type. YAJL parses the text. Its own tree is not used, since
// that takes three times as long to make, and has no limit on depth.
#pragma once

#include "common/list.h"

#define JSON_MAX_DEPTH 64
#define JSON_MAX_VALUES 20000000

enum json_type { JSON_NULL, JSON_FALSE, JSON_TRUE, JSON_NUMBER, JSON_STRING, JSON_LIST, JSON_OBJECT };

// The values inside a list or an object follow it in memory.
struct json_value {
	const char *key;  // NULL, unless it is a member of an object
	const char *text; // of a string or a number; U+FFFD stands for \u0000
	uint32_t span;	  // how many values it is made of, itself included
	uint32_t count;	  // of its own items or members
	enum json_type type;
	bool was_read;
};

// A zeroed struct is empty. It may be used for one text after another.
struct json {
	LIST(struct json_value) values; // the root comes first
	char *texts;
	char *error; // the first failure, or NULL
};

// False if the text is no valid JSON. A text that is beyond a limit sets `error`.
bool json_parse(struct json *json, const char *text, size_t size);
void json_free(struct json *json);

// `container` may be NULL.
#define JSON_EACH(item, container) \
	for (struct json_value * (item) = (container) ? (container) + 1 : NULL; \
	     (item) && (item) < (container) + (container)->span; (item) += (item)->span)

static inline size_t json_count(const struct json_value *container)
{
	return container ? container->count : 0;
}

// Sets `error`, unless it is set, to the value's path and then these words: "threads[0].tid is not a number".
__attribute__((format(printf, 3, 4))) void json_fail(struct json *json, const struct json_value *value,
						     const char *format, ...);
// NULL if `object` is NULL or no object, or if the member is missing or null.
struct json_value *json_get(struct json_value *object, const char *key);
// Fails if the member is missing.
struct json_value *json_need(struct json *json, struct json_value *object, const char *key);
// The first member that neither of those has given; NULL if there is none.
const struct json_value *json_first_unread(const struct json *json);
// "threads[0].tid", to be freed.
char *json_path(const struct json *json, const struct json_value *value);

// These give NULL, 0 or false for NULL; and also, after a failure, for a value of another type.
struct json_value *json_list(struct json *json, struct json_value *value);
struct json_value *json_object(struct json *json, struct json_value *value);
const char *json_string(struct json *json, const struct json_value *value);
bool json_flag(struct json *json, const struct json_value *value);
int json_int(struct json *json, const struct json_value *value);
// A whole number from 0 to `most`.
uint64_t json_unsigned(struct json *json, const struct json_value *value, uint64_t most);
// A string such as "0x7f3a".
uint64_t json_address(struct json *json, const struct json_value *value);
// The index of a string among the names, some of which may be NULL.
unsigned json_choice(struct json *json, const struct json_value *value, const char *const *names, size_t count);
