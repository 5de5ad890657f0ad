// json.h: the values of json-c's tree by key and type, with errors that say where a value is.
#pragma once

#include <json-c/json_object.h>
#include <stdbool.h>
#include <stdint.h>

#define JSON_MAX_DEPTH 64
#define JSON_MAX_GIB 2 // of memory for one tree

// A zeroed struct is empty. It may be used for one text after another.
struct json {
	struct json_object *root;
	char *error; // the first failure, or NULL
};

// False if the text is no valid JSON. A text that is beyond a limit sets `error`. U+FFFD stands for \u0000.
bool json_parse(struct json *json, const char *text, size_t size);
void json_free(struct json *json);

struct json_cursor {
	size_t index;
	bool is_started;
};

// In these three, `list` may be NULL.
#define JSON_EACH(item, list) \
	for (struct json_cursor item##_at = { 0 }; !item##_at.is_started; item##_at.is_started = true) \
		for (struct json_object * (item); ((item) = json_item(list, item##_at.index)); item##_at.index++)
size_t json_count(struct json_object *list);
// NULL only past the end. An item that is null passes none of the checks below.
struct json_object *json_item(struct json_object *list, size_t index);

// Sets `error`, unless it is set, to the value's path and then these words: "threads[0].tid is not a number".
__attribute__((format(printf, 3, 4))) void json_fail(struct json *json, struct json_object *value, const char *format,
						     ...);
// NULL if `object` is NULL or no object, or if the member is missing or null.
struct json_object *json_get(struct json_object *object, const char *key);
// Fails if the member is missing.
struct json_object *json_need(struct json *json, struct json_object *object, const char *key);
// Whether one of those two has given this member.
bool json_was_read(struct json_object *member);
// The path of the first member that was not read, to be freed; NULL if there is none.
char *json_first_unread(const struct json *json);

// These give NULL, 0 or false for NULL; and also, after a failure, for a value of another type.
struct json_object *json_list(struct json *json, struct json_object *value);
struct json_object *json_members(struct json *json, struct json_object *value);
const char *json_string(struct json *json, struct json_object *value);
bool json_flag(struct json *json, struct json_object *value);
int json_int(struct json *json, struct json_object *value);
// A whole number from 0 to `most`, which is below UINT64_MAX: json-c gives that for all larger numbers too.
uint64_t json_unsigned(struct json *json, struct json_object *value, uint64_t most);
// A string such as "0x7f3a".
uint64_t json_address(struct json *json, struct json_object *value);
// The index of a string among the names, some of which may be NULL.
unsigned json_choice(struct json *json, struct json_object *value, const char *const *names, size_t count);
