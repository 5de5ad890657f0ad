#include "profile/guess.h"

#include "common/labels.h"
#include "common/text.h"

#include <limits.h>
#include <string.h>

#define GAP_START "<gap: "
#define JAVA "java"
#define GUESSED " (guessed)"
#define PATTERNS(...) ((const char *const[]){ __VA_ARGS__, NULL })

// The last two are py-spy's.
static const char *const *const roots = PATTERNS(EMPTY_STACK_LABEL, HIDDEN_STACK_LABEL, "process [1-9]*",
						 "thread [1-9]*", "thread ([0-9]*)", "thread ([0-9]*): *");
static const char *const *const markers =
	PATTERNS("<garbage collection>", "<waiting for the GIL>", "<native worker, inferred>",
		 "<waiting for the event loop>", "<the awaited task is running>");
static const char *const *const system_modules =
	PATTERNS("libc.so*", "libc-[0-9]*", "libpthread[.-]*", "libm.so*", "libm-[0-9]*", "librt[.-]*", "ld-linux*",
		 "ld-[0-9]*", "ld-musl*", "\\[vdso]", "\\[kernel]");
static const char *const *const interpreter_modules =
	PATTERNS("python", "python[23]*", "libpython*", "pypy", "pypy[23]*", "libpypy*");
static const char *const *const interpreter_names = PATTERNS("Py[A-Z_]*", "_Py*", "<unnamed interpreter code>");
static const char *const *const unnamed_native_code = PATTERNS("<unknown code>", "<signal handler called>", "0x*");
static const char *const *const translated_files = PATTERNS("*.py", "*.pyx", "*.px[di]");
static const char *const *const other_languages =
	PATTERNS("*.pyx", "*.px[di]", "*.[chS]", "*.[ch]pp", "*.cc", "*.rs", "*.go", "*.js", "*.so", "*.so.[0-9]*");
// The last is what formats/folded.c writes if a function's file is not known, as for a lambda's class.
static const char *const *const java_files = PATTERNS("*.java", "*.kt", "*.scala", "*.groovy", "*.clj", JAVA);
static const char *const *const file_names = PATTERNS("/*", "<*>", "*.py");

const char *guess_language(const char *file)
{
	return text_matches_any(file, java_files) ? JAVA : NULL;
}

// Where functions have their modules, one without is Python's or generated. A folded file has none.
static enum category guess_category(const struct function *function, bool has_modules)
{
	if (strcmp(function->name, UNNAMED_JVM_LABEL) == 0)
		return CATEGORY_MACHINE;
	if (text_matches_any(function->module, system_modules))
		return CATEGORY_SYSTEM;
	if (text_matches_any(function->module, interpreter_modules))
		return CATEGORY_INTERPRETER;
	if (function->module)
		return CATEGORY_NATIVE;
	if (guess_language(function->file))
		return CATEGORY_LANGUAGE;
	if (function->file)
		return text_matches_any(function->file, other_languages) ? CATEGORY_NATIVE : CATEGORY_PYTHON;
	if (text_matches_any(function->name, roots))
		return CATEGORY_ROOT;
	if (function->flags & MF_FRAME_MARKER || text_matches_any(function->name, interpreter_names))
		return CATEGORY_INTERPRETER;
	if (has_modules)
		return text_matches_any(function->name, unnamed_native_code) ? CATEGORY_NATIVE : CATEGORY_JIT;
	return strcmp(function->name, "<generated code>") == 0 ? CATEGORY_JIT : CATEGORY_NATIVE;
}

static const struct frame *add_guess(struct frames *frames, const struct frame *bare, bool has_modules)
{
	struct function function = *bare->function;
	char *part = NULL; // of the title
	if (!function.file && text_starts_with(function.name, GAP_START) && text_ends_with(function.name, ">")) {
		const char *reason = function.name + strlen(GAP_START);
		function.name = part = ALLOC_RETRY(strndup(reason, strlen(reason) - 1));
		function.category = CATEGORY_GAP;
	} else {
		const char *offset = strstr(function.name, "+0x");
		function.is_nameless = offset && !function.file && !strchr(function.name, ' ');
		if (function.is_nameless && !function.module)
			function.module = part = ALLOC_RETRY(strndup(function.name, (size_t)(offset - function.name)));
		function.flags = text_matches_any(function.name, markers) ? MF_FRAME_MARKER : 0;
		function.category = guess_category(&function, has_modules);
		function.language = category_has_language(function.category) ? JAVA : NULL;
	}
	if (function.language && text_compare(function.file, function.language) == 0)
		function.file = NULL;
	// A folded file gives a file only for a function that is known by its source.
	if (function.file && !function_is_by_source(&function) &&
	    (!has_modules || text_matches_any(function.file, translated_files)))
		function.flags |= MF_FRAME_TRANSLATED;
	const struct frame *frame = frames_add_like(
		frames, &(struct frame){ .function = &function, .line = bare->line, .flags = bare->flags });
	free(part);
	return frame;
}

const struct frame *guess_frame(struct frames *frames, const struct frame *bare)
{
	return add_guess(frames, bare, true);
}

// The parenthesis that starts " (...)" at the end of the text; NULL if there is none. A path may hold more of them.
static char *find_place(char *text)
{
	if (!text_ends_with(text, ")"))
		return NULL;
	size_t open = 0;
	for (char *next = text + strlen(text) - 1; next > text; next--) {
		open += *next == ')';
		if (*next == '(' && !--open)
			return next[-1] == ' ' ? next : NULL;
	}
	return NULL;
}

// Cuts ":12" or ":~12" off the text, into the frame.
static bool take_line(char *text, struct frame *frame)
{
	char *colon = strrchr(text, ':');
	if (!colon)
		return false;
	bool is_approximate = colon[1] == '~';
	const char *digits = colon + 1 + is_approximate;
	char *end;
	long line = strtol(digits, &end, 10);
	if (*digits < '1' || *digits > '9' || *end || line > INT_MAX)
		return false;
	frame->line = (int)line;
	frame->flags |= is_approximate ? MF_FRAME_LINE_APPROXIMATE : 0;
	*colon = '\0';
	return true;
}

const struct frame *guess_folded_frame(struct frames *frames, const char *text)
{
	char *name = alloc_copy(text);
	struct function function = { .name = name };
	struct frame bare = { .function = &function };
	if (text_ends_with(name, GUESSED)) {
		name[strlen(name) - strlen(GUESSED)] = '\0';
		bare.flags = MF_FRAME_GUESSED;
	}
	char *place = text_matches_any(name, roots) ? NULL : find_place(name);
	if (place) {
		char *last = place + strlen(place) - 1;
		*last = '\0';
		if (take_line(place + 1, &bare) || text_matches_any(place + 1, file_names) ||
		    text_matches_any(place + 1, other_languages) || guess_language(place + 1)) {
			function.file = place + 1;
			place[-1] = '\0';
		} else {
			*last = ')'; // a part of the name, such as a C++ function's parameters
		}
	}
	const struct frame *frame = add_guess(frames, &bare, false);
	free(name);
	return frame;
}
