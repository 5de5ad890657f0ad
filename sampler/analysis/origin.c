#include "analysis/origin.h"

#include "analysis/languages.h"
#include "common/labels.h"
#include "common/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

// clang-format off
static const char *const frameworks[] = {
	"_pytest", "aiohttp", "anyio", "asgiref", "billiard", "bottle", "celery", "cheroot", "cherrypy", "click", "daphne",
	"ddtrace", "django", "dramatiq", "eventlet", "falcon", "fastapi", "flask", "gevent", "greenlet", "grpc", "gunicorn",
	"hypercorn", "ipykernel", "IPython", "kombu", "newrelic", "opentelemetry", "pluggy", "pyramid", "pytest", "quart",
	"rest_framework", "rq", "sanic", "sentry_sdk", "starlette", "tornado", "traitlets", "trio", "twisted", "typer",
	"uvicorn", "uvloop", "waitress", "werkzeug", "whitenoise", NULL,
};
// Each is the name of a directory.
static const char *const package_roots[] = { "site-packages", "dist-packages", NULL };
static const char *const standard_roots[] = { "python[23].[0-9]*", "python[23][0-9]*.zip", "pypy[23].[0-9]*", NULL };
static const char *const pypy_roots[] = { "lib-python", "lib_pypy", "<builtin>", NULL };
static const char *const typed_in[] = { "<stdin>*", "<python-input-*", "<ipython-input-*", "<console>", NULL };
// clang-format on

static bool matches_any(const char *text, size_t length, const char *const *patterns)
{
	char *copy = alloc_format("%.*s", (int)length, text);
	bool matches = text_matches_any(copy, patterns);
	free(copy);
	return matches;
}

// What follows the path's last directory with one of the names; NULL if there is none. `parent` is NULL, or what the
// name of that directory's parent starts with.
static const char *after_directory(const char *path, const char *parent, const char *const *names)
{
	const char *found = NULL;
	const char *previous = "";
	for (const char *slash; (slash = strchr(path, '/')); previous = path, path = slash + 1)
		if ((!parent || text_starts_with(previous, parent)) && matches_any(path, (size_t)(slash - path), names))
			found = slash + 1;
	return found;
}

// "numpy" for numpy/core/x.py and for numpy.libs/libopenblas.so; "json" for lib-dynload/_json.cpython-311.so.
static struct origin in_library(enum owner owner, const char *path)
{
	const char *name = path;
	if (owner == OWNER_STANDARD && (text_starts_with(path, "lib-dynload/") || isdigit((unsigned char)*path)))
		name = strchr(path, '/') ? strchr(path, '/') + 1 : path;
	if (owner == OWNER_STANDARD && *name == '_' && strstr(name, ".so"))
		name++;
	size_t length = strcspn(name, "/.>");
	if (owner == OWNER_PACKAGE && matches_any(name, length, frameworks))
		owner = OWNER_FRAMEWORK;
	return (struct origin){ owner, alloc_format("%.*s", (int)length, name), path };
}

// The owner is OWNER_USER if the file is in neither place.
static struct origin place_of(const char *path)
{
	const char *rest = after_directory(path, NULL, package_roots);
	if (rest)
		return in_library(OWNER_PACKAGE, rest);
	if ((rest = after_directory(path, "lib", standard_roots)) || (rest = after_directory(path, NULL, pypy_roots)))
		return in_library(OWNER_STANDARD, rest);
	return (struct origin){ OWNER_USER, .path = path };
}

// The few lines that pip puts in bin/ to start a package.
static bool is_launcher(const struct function *function)
{
	return strcmp(function->name, "<module>") == 0 && fnmatch("*/bin/*", function->file, 0) == 0 &&
	       !strchr(basename(function->file), '.');
}

static struct origin origin_of_source(const struct function *function)
{
	static const char frozen[] = "<frozen ";
	const char *file = function->file;
	if (text_starts_with(file, frozen)) {
		struct origin origin = in_library(OWNER_STANDARD, file + strlen(frozen));
		origin.path = file;
		return origin;
	}
	if (strcmp(file, "<string>") == 0)
		return (struct origin){ OWNER_SCRIPT, .path = file };
	if (*file == '<' && !strchr(file, '/'))
		return (struct origin){ text_matches_any(file, typed_in) ? OWNER_USER : OWNER_NOBODY, .path = file };
	// Cython records a relative path, so the module has to tell.
	struct origin origin = place_of(function->module_path ? function->module_path : file);
	if (function->module_path)
		origin.path = file;
	if (origin.owner == OWNER_USER && is_launcher(function))
		return (struct origin){ OWNER_NOBODY, .path = basename(file) };
	return origin;
}

static struct origin origin_in_language(const struct function *function)
{
	if (function->category == CATEGORY_MACHINE)
		return (struct origin){ OWNER_NATIVE, category_title(function->category, function->language), "" };
	bool is_standard = language_is_standard(function);
	return (struct origin){ is_standard ? OWNER_STANDARD : OWNER_FOREIGN,
				label_language(function->language, is_standard ? "'s standard library" : ""),
				function->file ? function->file : "" };
}

struct origin origin_of(const struct function *function)
{
	if (function->language)
		return origin_in_language(function);
	if (function_is_by_source(function) && function->file)
		return origin_of_source(function);
	if (function->category != CATEGORY_NATIVE && function->category != CATEGORY_JIT)
		return (struct origin){ OWNER_NOBODY, .path = "" };
	struct origin origin = place_of(function->module_path ? function->module_path : "");
	if (origin.owner == OWNER_USER)
		origin = (struct origin){ OWNER_NATIVE,
					  .library = alloc_copy(function->module		   ? function->module :
								function->category == CATEGORY_JIT ? "generated code" :
												     NULL) };
	origin.path = "";
	return origin;
}

void origin_free(struct origin *origin)
{
	free(origin->library);
}

struct user_file {
	const char *path;
	size_t length;
	struct origin *origin;
};

static size_t common_ending(const struct user_file *a, const struct user_file *b)
{
	size_t length = 0;
	while (length < a->length && length < b->length &&
	       a->path[a->length - 1 - length] == b->path[b->length - 1 - length])
		length++;
	return length;
}

static int compare_from_end(const void *left, const void *right)
{
	const struct user_file *a = left;
	const struct user_file *b = right;
	size_t common = common_ending(a, b);
	if (common == a->length || common == b->length)
		return COMPARE(a->length, b->length);
	return COMPARE(a->path[a->length - 1 - common], b->path[b->length - 1 - common]);
}

// The shortest ending of whole names that is longer than `common`. A package's __init__.py says nothing by itself.
static const char *ending_beyond(const struct user_file *file, size_t common)
{
	const char *name = basename(file->path);
	if (strncmp(name, "__", 2) == 0)
		common = MAX(common, strlen(name) + 1);
	const char *start = file->path + file->length - MIN(MAX(common, 1), file->length);
	const char *slash = memrchr(file->path, '/', (size_t)(start - file->path));
	return slash ? slash + 1 : file->path;
}

// Sorted from their ends, the paths that are most alike are neighbours.
static void shorten_paths(struct origins *origins, const struct frames *frames)
{
	LIST(struct user_file) files = { 0 };
	for (size_t i = 0; i < origins->list.count; i++) {
		const char *path = frames->functions.items[i]->file;
		if (origins->list.items[i].owner == OWNER_USER)
			list_push(&files, ((struct user_file){ path, strlen(path), &origins->list.items[i] }));
	}
	list_sort(&files, compare_from_end);
	for (size_t first = 0, end = 0; first < files.count; first = end) {
		const struct user_file *file = &files.items[first];
		while (end < files.count && compare_from_end(file, &files.items[end]) == 0)
			end++;
		size_t common = MAX(first ? common_ending(file, file - 1) : 0,
				    end < files.count ? common_ending(file, &files.items[end]) : 0);
		for (size_t i = first; i < end; i++)
			files.items[i].origin->path = ending_beyond(&files.items[i], common);
	}
	list_free(&files);
}

void origins_update(struct origins *origins, const struct frames *frames)
{
	bool has_new_files = false;
	while (origins->list.count < frames->functions.count) {
		struct origin origin = origin_of(frames->functions.items[origins->list.count]);
		has_new_files |= origin.owner == OWNER_USER;
		list_push(&origins->list, origin);
	}
	if (has_new_files)
		shorten_paths(origins, frames);
}

char *origins_locate(const struct origins *origins, const struct frame *frame)
{
	const struct function *function = frame->function;
	if (!function_is_by_source(function))
		return alloc_copy(function->module && !function->is_nameless ? function->module : "");
	const char *path = origins_get(origins, frame)->path;
	return frame->line ?
		       alloc_format("%s:%s%d", path, frame->flags & MF_FRAME_LINE_APPROXIMATE ? "~" : "", frame->line) :
		       alloc_copy(path);
}

void origins_free(struct origins *origins)
{
	EACH(origin, &origins->list)
		origin_free(origin);
	list_free(&origins->list);
}
