#include "control/location.h"

#include "names/name.h"

#include <ctype.h>
#include <limits.h>

#define MAX_LOCATION_LENGTH 4096

static void erase_all(char *text, const char *part)
{
	for (char *at = text; (at = strstr(at, part));)
		memmove(at, at + strlen(part), strlen(at + strlen(part)) + 1);
}

static bool is_dotted_name(const char *text)
{
	for (const char *at = text; *at; at++)
		if (isascii(*at) && !isalnum(*at) && !strchr("_.<>", *at))
			return false;
	size_t length = strlen(text);
	return length && !isdigit((unsigned char)text[0]) && text[0] != '.' && text[length - 1] != '.' &&
	       !strstr(text, "..");
}

static bool cut_ending(char *text, const char *ending)
{
	bool has_it = mf_ends_with(text, ending);
	if (has_it)
		text[strlen(text) - strlen(ending)] = '\0';
	return has_it;
}

// GDB's own commands need quotes around a name with a space.
static char *copy_file_name(const char *text, size_t length)
{
	size_t quote = length > 2 && strchr("\"'", text[0]) && text[length - 1] == text[0];
	return mf_strndup(text + quote, length - 2 * quote);
}

struct mf_error *mf_location_parse(const char *text, struct mf_location *ret)
{
	*ret = (struct mf_location){ 0 };
	if (strlen(text) > MAX_LOCATION_LENGTH)
		return mf_error_new(MF_BAD_DATA, "a location may have %d bytes at most", MAX_LOCATION_LENGTH);
	const char *colon = strrchr(text, ':');
	const char *rest = colon ? colon + 1 : text;
	bool is_line = colon && *rest && !rest[strspn(rest, "0123456789")];
	long long line = is_line ? strtoll(rest, NULL, 10) : 0;
	if (colon == text || (is_line ? line < 1 || line > INT_MAX : !is_dotted_name(rest)))
		return mf_error_new(MF_BAD_DATA, "\"%s\" is not FILE:LINE, FUNCTION or FILE:FUNCTION", text);
	*ret = (struct mf_location){ colon ? copy_file_name(text, (size_t)(colon - text)) : NULL,
				     is_line ? NULL : mf_strdup(rest), (int)line };
	if ((colon && !ret->file) || (!is_line && !ret->function))
		return mf_error_no_memory();
	if (!colon && cut_ending(ret->function, ".py"))
		return mf_error_new(MF_BAD_DATA, "\"%s\" needs a line or a function, as in %s:12", text, text);
	if (ret->function)
		erase_all(ret->function, "<locals>.");
	return NULL;
}

void mf_location_free(struct mf_location *location)
{
	free(location->file);
	free(location->function);
	*location = (struct mf_location){ 0 };
}

struct part {
	const char *start;
	size_t length;
};

static bool part_is(struct part part, const char *text)
{
	return part.length == strlen(text) && memcmp(part.start, text, part.length) == 0;
}

// Takes the last part off a path, passing over "." and what ".." undoes. Empty when none is left.
static struct part take_last_part(struct part *path)
{
	for (size_t undone = 0; path->length;) {
		const char *slash = memrchr(path->start, '/', path->length);
		const char *start = slash ? slash + 1 : path->start;
		struct part part = { start, path->length - (size_t)(start - path->start) };
		path->length = slash ? (size_t)(slash - path->start) : 0;
		if (part_is(part, ".."))
			undone++;
		else if (part.length && !part_is(part, ".") && !undone--)
			return part;
	}
	return (struct part){ path->start, 0 };
}

bool mf_location_has_file(const struct mf_location *location, const char *path)
{
	if (!location->file)
		return true;
	struct part wanted = { location->file, strlen(location->file) };
	struct part given = { path, strlen(path) };
	for (bool has_begun = false;; has_begun = true) {
		struct part ours = take_last_part(&wanted);
		struct part theirs = take_last_part(&given);
		if (!ours.length || !theirs.length)
			return has_begun && (ours.length ? path[0] != '/' : !theirs.length || location->file[0] != '/');
		if (ours.length != theirs.length || memcmp(ours.start, theirs.start, ours.length) != 0)
			return false;
	}
}

bool mf_location_has_function(const struct mf_location *location, const char *path, const char *qualified_name)
{
	char *module = mf_strdup(path);
	if (module && cut_ending(module, ".py"))
		cut_ending(module, "/__init__");
	char *whole = module ? mf_format(".%s.%s", module, qualified_name) : NULL;
	free(module);
	if (!whole)
		return false;
	for (char *slash = whole; (slash = strchr(slash, '/'));)
		*slash = '.';
	erase_all(whole, "<locals>.");
	bool matches = cut_ending(whole, location->function) && cut_ending(whole, ".");
	free(whole);
	return matches;
}
