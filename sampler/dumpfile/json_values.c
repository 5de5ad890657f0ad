// json_values.c: finds the values of a tree, and checks their types.
#include "common/alloc.h"
#include "common/text.h"
#include "dumpfile/json.h"

#include <errno.h>
#include <inttypes.h>
#include <json-c/json_visit.h>
#include <json-c/linkhash.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_QUOTED 40  // bytes of a key or a value, in a message
#define MAX_SCANNED 16 // members
#define HEXADECIMAL 16
#define MAX_EXACT_REAL 0x1p53

static char read_mark; // its address is the user data of each member that was read

struct search {
	struct json_object *wanted; // NULL for the first member that was not read
	char *path;		    // from the value being visited to the wanted one, once that is found
};

// A value does not know its parent. So the path grows at its front, as the visit leaves the containers around the
// value.
// NOLINTNEXTLINE(readability-non-const-parameter): json-c sets the signature
static int visit(struct json_object *value, int flags, struct json_object *parent, const char *key, size_t *index,
		 void *arg)
{
	struct search *search = arg;
	bool is_wanted = search->wanted ? value == search->wanted : key && value && !json_was_read(value);
	if (search->path && !(flags & JSON_C_VISIT_SECOND))
		return JSON_C_VISIT_RETURN_POP;
	if (!parent || (!search->path && !is_wanted))
		return JSON_C_VISIT_RETURN_CONTINUE;
	char *rest = search->path;
	search->path = key ? alloc_format(".%.*s%s", MAX_QUOTED, key, rest ?: "") :
			     alloc_format("[%zu]%s", *index, rest ?: "");
	free(rest);
	return flags & JSON_C_VISIT_SECOND ? JSON_C_VISIT_RETURN_CONTINUE : JSON_C_VISIT_RETURN_SKIP;
}

// "threads[0].tid", to be freed. NULL for the root.
static char *find_path(const struct json *json, struct json_object *wanted)
{
	struct search search = { wanted, NULL };
	json_c_visit(json->root, 0, visit, &search);
	if (search.path && *search.path == '.')
		memmove(search.path, search.path + 1, strlen(search.path));
	return search.path;
}

void json_fail(struct json *json, struct json_object *value, const char *format, ...)
{
	if (json->error)
		return;
	va_list arguments;
	va_start(arguments, format);
	char *words = alloc_format_list(format, arguments);
	va_end(arguments);
	char *path = find_path(json, value);
	json->error = alloc_format("%s %s", path ?: "it", words);
	free(path);
	free(words);
}

size_t json_count(struct json_object *list)
{
	return list ? json_object_array_length(list) : 0;
}

struct json_object *json_item(struct json_object *list, size_t index)
{
	if (index >= json_count(list))
		return NULL;
	// json-c's null is NULL, which has no path and would pass for a missing value.
	if (!json_object_array_get_idx(list, index))
		json_object_array_put_idx(list, index, ALLOC_RETRY(json_object_new_double(NAN)));
	return json_object_array_get_idx(list, index);
}

// Most of the keys that we ask for are missing, and in a small object a scan shows that sooner than hashing does.
static struct json_object *find_member(struct json_object *object, const char *key)
{
	struct lh_table *table = json_object_get_object(object);
	if (!table || table->count > MAX_SCANNED)
		return json_object_object_get(object, key);
	struct lh_entry *entry;
	lh_foreach(table, entry)
	{
		const char *name = lh_entry_k(entry);
		if (name[0] == key[0] && strcmp(name, key) == 0)
			return lh_entry_v(entry);
	}
	return NULL;
}

struct json_object *json_get(struct json_object *object, const char *key)
{
	struct json_object *member = find_member(object, key);
	if (member)
		json_object_set_userdata(member, &read_mark, NULL);
	return member;
}

struct json_object *json_need(struct json *json, struct json_object *object, const char *key)
{
	struct json_object *member = json_get(json_members(json, object), key);
	if (object && !member)
		json_fail(json, object, "has no \"%.*s\"", MAX_QUOTED, key);
	return member;
}

bool json_was_read(struct json_object *member)
{
	return json_object_get_userdata(member) == &read_mark;
}

char *json_first_unread(const struct json *json)
{
	return find_path(json, NULL);
}

static bool has_type(struct json *json, struct json_object *value, enum json_type type, const char *name)
{
	bool has = value && json_object_is_type(value, type);
	if (value && !has)
		json_fail(json, value, "is not %s", name);
	return has;
}

struct json_object *json_list(struct json *json, struct json_object *value)
{
	return has_type(json, value, json_type_array, "a list") ? value : NULL;
}

struct json_object *json_members(struct json *json, struct json_object *value)
{
	return has_type(json, value, json_type_object, "an object") ? value : NULL;
}

const char *json_string(struct json *json, struct json_object *value)
{
	return has_type(json, value, json_type_string, "a string") ? json_object_get_string(value) : NULL;
}

bool json_flag(struct json *json, struct json_object *value)
{
	return has_type(json, value, json_type_boolean, "true or false") && json_object_get_boolean(value);
}

static bool is_whole(struct json *json, struct json_object *value, int64_t least, uint64_t most)
{
	bool is_real = value && json_object_is_type(value, json_type_double);
	if (!is_real && !has_type(json, value, json_type_int, "a number"))
		return false;
	double real = is_real ? json_object_get_double(value) : 0; // as pandas writes a column that has gaps: 3.0
	if (real == trunc(real) && fabs(real) < MAX_EXACT_REAL && json_object_get_int64(value) >= least &&
	    json_object_get_uint64(value) <= most)
		return true;
	json_fail(json, value, "is not a whole number from %" PRId64 " to %" PRIu64, least, most);
	return false;
}

int json_int(struct json *json, struct json_object *value)
{
	return is_whole(json, value, INT_MIN, INT_MAX) ? json_object_get_int(value) : 0;
}

uint64_t json_unsigned(struct json *json, struct json_object *value, uint64_t most)
{
	return is_whole(json, value, 0, most) ? json_object_get_uint64(value) : 0;
}

static bool parse_address(const char *text, uint64_t *ret)
{
	char *end;
	errno = 0;
	*ret = strtoull(text, &end, HEXADECIMAL);
	return text_starts_with(text, "0x") && !*end && !errno;
}

uint64_t json_address(struct json *json, struct json_object *value)
{
	const char *text = json_string(json, value);
	uint64_t address;
	if (text && parse_address(text, &address))
		return address;
	if (text)
		json_fail(json, value, "is not an address such as \"0x7f3a\"");
	return 0;
}

unsigned json_choice(struct json *json, struct json_object *value, const char *const *names, size_t count)
{
	const char *text = json_string(json, value);
	for (unsigned i = 0; text && i < count; i++)
		if (names[i] && strcmp(names[i], text) == 0)
			return i;
	if (text)
		json_fail(json, value, "cannot be \"%.*s\"", MAX_QUOTED, text);
	return 0;
}
