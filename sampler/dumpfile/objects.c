#include "dumpfile/objects.h"

#include "common/cli.h"
#include "common/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

static bool is_colon_and_number(const char *text)
{
	return *text == ':' && isdigit((unsigned char)text[1 + strspn(text + 1, SPACES)]);
}

bool object_starts_with(const struct object *object, const char *key)
{
	if (object->text[0] != '{')
		return false;
	const char *first = object->text + 1 + strspn(object->text + 1, SPACES);
	return text_starts_with(first, key) && is_colon_and_number(first + strlen(key));
}

static void append(struct objects *objects, const char *text, size_t size)
{
	struct object *open = &objects->open;
	if (open->size + size >= objects->capacity) {
		objects->capacity = MAX(2 * objects->capacity, open->size + size + 1);
		open->text = ALLOC_RETRY(realloc(open->text, objects->capacity));
	}
	memcpy(open->text + open->size, text, size);
	open->size += size;
	open->text[open->size] = '\0';
}

static void close_object(struct objects *objects, const char *fault, const struct object_sink *sink)
{
	objects->open.fault = fault;
	if (objects->open.size)
		sink->take(sink->arg, &objects->open);
	objects->open.size = objects->depth = 0;
	objects->is_in_string = objects->is_escaped = false;
}

// The open object ends before its brace at `start`. From there on it holds the beginning of another one, up to the
// first key at most.
static void restart(struct objects *objects, size_t start, size_t line, const struct object_sink *sink)
{
	struct object *open = &objects->open;
	size_t kept = open->size - start;
	open->text[open->size = start] = '\0';
	close_object(objects, "is cut short", sink);
	open->text[start] = '{';
	memmove(open->text, open->text + start, kept + 1);
	open->size = kept;
	open->line = line - (memchr(open->text, '\n', kept) != NULL);
	objects->depth = 1;
}

// Where the brace is, if the open object ends with a brace and this key. Otherwise 0.
static size_t find_brace_before(const struct object *open, const char *key)
{
	size_t size = strlen(key);
	if (open->size <= size || memcmp(open->text + open->size - size, key, size) != 0)
		return 0;
	size_t at = open->size - size - 1;
	while (at && isspace((unsigned char)open->text[at]))
		at--;
	return open->text[at] == '{' ? at : 0;
}

// Whether a colon with a number follows what may be the end of a dump's or a piece's first key.
static bool may_follow_first_key(const char *text, const char *colon, const char *end)
{
	if (colon - text >= 2 && colon[-2] != 'a' && colon[-2] != 'e')
		return false;
	const char *value = colon + 1 + (colon + 1 < end && colon[1] == ' ');
	return value < end && isdigit((unsigned char)*value);
}

// Gives the place after the object's last brace, a colon that needs a closer look, or `end`.
static const char *scan(struct objects *objects, const char *text, const char *end)
{
	static const bool matters[UCHAR_MAX + 1] = {
		['"'] = true, ['\\'] = true, ['{'] = true, ['}'] = true, [':'] = true
	};
	bool is_in_string = objects->is_in_string;
	const char *at = text + objects->is_escaped;
	objects->is_escaped = false;
	for (; at < end; at++) {
		if (!matters[(unsigned char)*at])
			continue;
		if (*at == '"') {
			is_in_string = !is_in_string;
		} else if (*at == ':') {
			if (may_follow_first_key(text, at, end))
				break;
		} else if (*at == '\\') {
			objects->is_escaped = at + 1 == end;
			at += !objects->is_escaped;
		} else if (!is_in_string && !(*at == '{' ? ++objects->depth : --objects->depth)) {
			return at + 1;
		}
	}
	objects->is_in_string = is_in_string;
	return at;
}

static void set_host(struct object *object, const char *host)
{
	free(object->host);
	object->host = alloc_copy(host);
}

void objects_add(struct objects *objects, const char *text, size_t size, size_t line, const char *host,
		 const struct object_sink *sink)
{
	struct object *open = &objects->open;
	for (const char *end = text + size; text < end;) {
		if (!open->size) {
			if (!(text = memchr(text, '{', (size_t)(end - text))))
				return;
			open->line = line;
			set_host(open, host);
		}
		const char *stop = scan(objects, text, end);
		append(objects, text, (size_t)(stop - text));
		text = stop;
		if (open->size > RECORDS_MAX_SIZE) {
			close_object(objects, OBJECT_TOO_LARGE, sink);
		} else if (!objects->depth) {
			close_object(objects, NULL, sink);
		} else if (text < end) {
			size_t start =
				find_brace_before(open, OBJECT_DUMP_KEY) + find_brace_before(open, OBJECT_PIECE_KEY);
			if (start) {
				restart(objects, start, line, sink);
				set_host(open, host);
			}
			append(objects, text++, 1);
		}
	}
}

void objects_end_line(struct objects *objects, size_t line, const struct object_sink *sink)
{
	struct object *open = &objects->open;
	if (!open->size)
		return;
	if (open->size == 1 || (open->text[1] == '\n' && !objects->is_in_string)) {
		append(objects, "\n", 1);
	} else if (open->text[open->size - 1] == '{') {
		restart(objects, open->size - 1, line, sink);
		append(objects, "\n", 1);
	} else {
		close_object(objects, "is cut short", sink);
	}
}

void objects_finish(struct objects *objects, const struct object_sink *sink)
{
	close_object(objects, "is cut short", sink);
	free(objects->open.text);
	free(objects->open.host);
	*objects = (struct objects){ 0 };
}
