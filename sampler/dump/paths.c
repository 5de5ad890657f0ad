#include "dump/paths.h"

#include "common/cli.h"
#include "common/text.h"

#include <ctype.h>
#include <stddef.h>

#define LONG_PATH 48

bool path_is_frozen(const char *path)
{
	return text_starts_with(path, "<frozen ");
}

static bool is_import_root(const char *name)
{
	static const char *const versioned[] = { "python", "pypy" };
	for (size_t i = 0; i < COUNT(versioned); i++)
		if (text_starts_with(name, versioned[i]) && isdigit((unsigned char)name[strlen(versioned[i])]) &&
		    text_starts_with(name - strlen("lib/"), "lib/"))
			return true;
	return text_starts_with(name, "site-packages/") || text_starts_with(name, "dist-packages/");
}

static const char *below_import_root(const char *path)
{
	const char *start = path;
	for (const char *slash = path, *next; (slash = strchr(slash, '/')) && (next = strchr(slash + 1, '/')); slash++)
		if (slash - path >= (ptrdiff_t)strlen("lib") && is_import_root(slash + 1))
			start = next + 1;
	return start;
}

bool path_is_installed(const char *path)
{
	return below_import_root(path) != path || path_is_frozen(path);
}

const char *path_shorten(const char *path, const char *directory)
{
	const char *start = below_import_root(path);
	size_t length = directory ? strlen(directory) : 0;
	if (start == path && length > 1 && strncmp(path, directory, length) == 0 && path[length] == '/')
		start = path + length + 1;
	// Shortens a long path by whole directories, but keeps the file's own directory.
	const char *end = path + strlen(path);
	for (const char *slash; end - start > LONG_PATH && (slash = strchr(start + 1, '/')) && strchr(slash + 1, '/');)
		start = slash + 1;
	return start;
}
