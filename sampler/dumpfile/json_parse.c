// json_parse.c: has json-c parse a text, within our limits.
#include "common/alloc.h"
#include "common/text.h"
#include "dumpfile/json.h"

#include <json-c/json_tokener.h>
#include <stdlib.h>
#include <string.h>

// The most that json-c allocates, in bytes. An object starts with a table of 16 members. A string is in the tree, and
// in a buffer that grows by doubling.
#define OBJECT_COST 800
#define VALUE_COST 256
#define BYTE_COST 5
#define GIB (UINT64_C(1) << 30)

// Punctuation inside strings counts too, which errs on the safe side.
static uint64_t most_memory(const char *text, size_t size)
{
	static const uint16_t costs[UINT8_MAX + 1] = {
		['{'] = OBJECT_COST + VALUE_COST, ['['] = VALUE_COST, [','] = VALUE_COST
	};
	uint64_t total = OBJECT_COST + (uint64_t)size * BYTE_COST;
	for (size_t i = 0; i < size; i++)
		total += costs[(uint8_t)text[i]];
	return total;
}

// json-c would end a key at a NUL, and our views would end any string there. To be freed.
static char *replace_nuls(const char *text, size_t size)
{
	static const char nul[] = "\\u0000";
	static const char replacement[] = "\\ufffd";
	char *copy = memcpy(alloc_zeroed(size + 1, 1), text, size);
	for (char *escape = copy; (escape = strchr(escape, '\\')) && escape[1]; escape += strlen("\\u"))
		if (text_starts_with(escape, nul))
			memcpy(escape, replacement, sizeof replacement - 1);
	return copy;
}

bool json_parse(struct json *json, const char *text, size_t size)
{
	json_free(json);
	if (memchr(text, '\0', size)) // json-c would take it for the end
		return false;
	uint64_t memory = most_memory(text, size);
	if (memory > JSON_MAX_GIB * GIB) {
		json->error = alloc_format("it could take more than %d GiB of memory", JSON_MAX_GIB);
		return true;
	}
	char *copy = replace_nuls(text, size);
	struct json_tokener *tokener = ALLOC_RETRY(json_tokener_new_ex(JSON_MAX_DEPTH));
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	// json-c does not check all of its allocations, so a lack of memory must show before it starts.
	void *volatile room = ALLOC_RETRY(malloc(memory));
	free(room);
	json->root = json_tokener_parse_ex(tokener, copy, (int)size);
	enum json_tokener_error error = json_tokener_get_error(tokener);
	json_tokener_free(tokener);
	free(copy);
	if (error == json_tokener_error_depth)
		json->error = alloc_format("it is nested more than %d deep", JSON_MAX_DEPTH);
	return json->root || json->error;
}

void json_free(struct json *json)
{
	json_object_put(json->root);
	free(json->error);
	*json = (struct json){ 0 };
}
