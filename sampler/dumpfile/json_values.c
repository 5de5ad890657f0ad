// json_values.c: finds the values of a tree, and checks their types.
#include "dumpfile/json.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#define MAX_QUOTED 40 // bytes of a key or a value, in a message
#define HEXADECIMAL 16

char *json_path(const struct json *json, const struct json_value *value)
{
	char *path;
	size_t size;
	FILE *stream = alloc_open_text(&path, &size);
	const struct json_value *root = json->values.items;
	fputs(value == root ? "it" : "", stream);
	for (const struct json_value *outer = root, *inner; outer != value; outer = inner) {
		size_t index = 0;
		for (inner = outer + 1; inner + inner->span <= value; inner += inner->span)
			index++;
		if (inner->key)
			fprintf(stream, "%s%.*s", outer == root ? "" : ".", MAX_QUOTED, inner->key);
		else
			fprintf(stream, "[%zu]", index);
	}
	fclose(stream);
	return path;
}

void json_fail(struct json *json, const struct json_value *value, const char *format, ...)
{
	if (json->error)
		return;
	va_list arguments;
	va_start(arguments, format);
	char *words = alloc_format_list(format, arguments);
	va_end(arguments);
	char *path = json_path(json, value);
	json->error = alloc_format("%s %s", path, words);
	free(path);
	free(words);
}

struct json_value *json_get(struct json_value *object, const char *key)
{
	if (!object || object->type != JSON_OBJECT)
		return NULL;
	JSON_EACH(member, object)
	{
		if (member->key[0] == key[0] && strcmp(member->key, key) == 0) {
			member->was_read = true;
			return member->type == JSON_NULL ? NULL : member;
		}
	}
	return NULL;
}

struct json_value *json_need(struct json *json, struct json_value *object, const char *key)
{
	struct json_value *member = json_get(json_object(json, object), key);
	if (object && !member)
		json_fail(json, object, "has no \"%s\"", key);
	return member;
}

const struct json_value *json_first_unread(const struct json *json)
{
	EACH(value, &json->values)
		if (value->key && !value->was_read)
			return value;
	return NULL;
}

static bool has_type(struct json *json, const struct json_value *value, enum json_type type, const char *name)
{
	if (value && value->type != type)
		json_fail(json, value, "is not %s", name);
	return value && value->type == type;
}

struct json_value *json_list(struct json *json, struct json_value *value)
{
	return has_type(json, value, JSON_LIST, "a list") ? value : NULL;
}

struct json_value *json_object(struct json *json, struct json_value *value)
{
	return has_type(json, value, JSON_OBJECT, "an object") ? value : NULL;
}

const char *json_string(struct json *json, const struct json_value *value)
{
	return has_type(json, value, JSON_STRING, "a string") ? value->text : NULL;
}

bool json_flag(struct json *json, const struct json_value *value)
{
	return value && value->type != JSON_FALSE && has_type(json, value, JSON_TRUE, "true or false");
}

static bool parse_digits(const char *digits, int base, uint64_t *ret)
{
	char *end;
	errno = 0;
	*ret = strtoull(digits, &end, base);
	return isdigit((unsigned char)*digits) && !*end && !errno;
}

int json_int(struct json *json, const struct json_value *value)
{
	if (!has_type(json, value, JSON_NUMBER, "a number"))
		return 0;
	char *end;
	long long number = strtoll(value->text, &end, 10);
	if (!*end && number >= INT_MIN && number <= INT_MAX)
		return (int)number;
	json_fail(json, value, "is not a whole number from %d to %d", INT_MIN, INT_MAX);
	return 0;
}

uint64_t json_unsigned(struct json *json, const struct json_value *value, uint64_t most)
{
	if (!has_type(json, value, JSON_NUMBER, "a number"))
		return 0;
	uint64_t number;
	if (parse_digits(value->text, 10, &number) && number <= most)
		return number;
	json_fail(json, value, "is not a whole number from 0 to %" PRIu64, most);
	return 0;
}

uint64_t json_address(struct json *json, const struct json_value *value)
{
	const char *text = json_string(json, value);
	uint64_t address;
	if (text && strncmp(text, "0x", strlen("0x")) == 0 && parse_digits(text, HEXADECIMAL, &address))
		return address;
	if (text)
		json_fail(json, value, "is not an address such as \"0x7f3a\"");
	return 0;
}

unsigned json_choice(struct json *json, const struct json_value *value, const char *const *names, size_t count)
{
	const char *text = json_string(json, value);
	for (unsigned i = 0; text && i < count; i++)
		if (names[i] && strcmp(names[i], text) == 0)
			return i;
	if (text)
		json_fail(json, value, "cannot be \"%.*s\"", MAX_QUOTED, text);
	return 0;
}
