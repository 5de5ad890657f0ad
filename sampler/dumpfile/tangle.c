#include "dumpfile/tangle.h"

#include "common/text.h"

#include <string.h>

// As we write them. Every dump has this key near its end.
#define START "{\"schema\": 1, \"pid\": "
#define END "\"deadlocks\": ["
#define LAST "]}"

static const char *find(const char *at, const char *end, const char *text)
{
	const char *found = memmem(at, (size_t)(end - at), text, strlen(text));
	return found ? found : end;
}

size_t tangle_count_false_ends(const char *object)
{
	if (text_starts_with(object, START))
		return 0;
	size_t count = 0;
	for (const char *at = object; (at = strstr(at, END)); at++)
		count++;
	return count;
}

static void add_end(struct tangle *tangle, struct tangle_ends *ends)
{
	if (tangle->interrupted_count) {
		tangle->interrupted_count--;
		ends->ends_interrupted = true;
	} else {
		ends->lone_count++;
	}
}

struct tangle_ends tangle_add_line(struct tangle *tangle, const char *text, size_t size)
{
	struct tangle_ends ends = { 0 };
	const char *end = text + size;
	const char *next_start = find(text, end, START);
	const char *next_end = find(text, end, END);
	bool is_indented_member = next_end > text && next_end == text + strspn(text, " \t");
	if (is_indented_member)
		return ends;
	// The cut may have been within END or after it.
	if (tangle->interrupted_count && next_start == end && next_end == end && size >= strlen(LAST) &&
	    strcmp(end - strlen(LAST), LAST) == 0 && *text != '{')
		add_end(tangle, &ends);
	for (bool is_open = false; next_start < end || next_end < end;) {
		if (next_start < next_end) {
			tangle->interrupted_count += is_open;
			is_open = true;
			next_start = find(next_start + 1, end, START);
		} else {
			if (!is_open)
				add_end(tangle, &ends);
			is_open = false;
			next_end = find(next_end + 1, end, END);
		}
	}
	return ends;
}
