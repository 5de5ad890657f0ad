// Before the C of each statement there is a comment, which quotes the source:     /* "pkg/work.pyx":5
// Where that C can fail, it has the line for the traceback:                       __PYX_ERR(0, 6, __pyx_L1_error)
// The second is the more exact in a statement of several lines. Its 0 is an index into the table __pyx_f.
#include "source/generated_c.h"

#include "base/vec.h"

#include <limits.h>

#define MAX_NAME_LENGTH 4096
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// It lasts until the next one.
struct stretch {
	int first_line;
	struct mf_origin origin;
	const char *function;
};

struct mf_generated_c {
	MF_VEC(struct stretch) stretches;
};

struct reader {
	struct mf_pool *pool;
	struct mf_generated_c *index;
	MF_VEC(const char *) files; // __pyx_f
	struct stretch current;	    // its `first_line` is the line that is being read
	struct stretch last;	    // as the last line of code was
	bool is_in_comment, is_in_table;
	bool follows_comment; // only blank lines have come since one
};

bool mf_is_cython_source(const char *file)
{
	static const char *const sources[] = { "*.pyx", "*.pxd", "*.pxi", "*.py", NULL };
	return mf_matches_any(file, sources);
}

// Of the text in quotes at `*at`, which is moved past it. NULL if it is not the name of a source.
static const char *read_file_name(struct reader *reader, const char **at)
{
	const char *name = *at + 1;
	size_t length = strcspn(name, "\"\n");
	*at = name + length + (name[length] == '"');
	const char *last = reader->current.origin.file;
	if (last && strlen(last) == length && memcmp(last, name, length) == 0)
		return last;
	const char *file = length <= MAX_NAME_LENGTH ? mf_pool_bytes(reader->pool, name, length) : NULL;
	return file && mf_is_cython_source(file) ? file : NULL;
}

static struct mf_origin make_origin(const char *file, const char *number)
{
	long line = *number >= '0' && *number <= '9' ? strtol(number, NULL, 10) : 0;
	return file && line > 0 && line <= INT_MAX ? (struct mf_origin){ file, (int)line } : (struct mf_origin){ 0 };
}

static void read_comment(struct reader *reader, const char *quote)
{
	const char *file = read_file_name(reader, &quote);
	if (*quote != ':')
		return;
	reader->current.origin = make_origin(file, quote + 1);
	reader->is_in_comment = reader->follows_comment = true;
}

static struct mf_origin read_error_position(const struct reader *reader, const char *line, size_t length)
{
	static const char macro[] = "__PYX_ERR(";
	const char *at = memmem(line, length, macro, strlen(macro));
	if (!at || at[strlen(macro)] < '0' || at[strlen(macro)] > '9')
		return (struct mf_origin){ 0 };
	char *end;
	size_t file = strtoul(at + strlen(macro), &end, 10);
	if (file >= reader->files.count || !mf_starts_with(end, ", "))
		return (struct mf_origin){ 0 };
	return make_origin(reader->files.items[file], end + strlen(", "));
}

// A function's head starts in the first column, as do some statements, and has only its type before its name.
static void read_function_head(struct reader *reader, const char *line, size_t length)
{
	// No comment is written where the position has not changed, as from a wrapper to its body.
	static const char *const authors_functions[] = { "*__pyx_p[fw]_*", "*__pyx_f_*", "*__pyx_gb_*",
							 "__pyx_lambda_funcdef_*", NULL };
	const char *end = line + strspn(line, WORD_CHARACTERS " *&:<>,");
	const char *name = end;
	while (name > line && strchr(WORD_CHARACTERS, name[-1]))
		name--;
	if (*end != '(' || name == line || name == end || end - name > MAX_NAME_LENGTH || memchr(line, ';', length))
		return;
	const char *function = mf_pool_bytes(reader->pool, name, (size_t)(end - name));
	reader->current.function = function;
	if (!function || (!reader->follows_comment && !mf_matches_any(function, authors_functions)))
		reader->current.origin = (struct mf_origin){ 0 };
}

static bool add_stretch(struct reader *reader, struct stretch stretch)
{
	struct stretch last = reader->last;
	reader->last = stretch;
	return (last.function == stretch.function && last.origin.file == stretch.origin.file &&
		last.origin.line == stretch.origin.line) ||
	       mf_vec_push(&reader->index->stretches, stretch);
}

static bool read_line(struct reader *reader, const char *line, size_t length)
{
	const char *text = line + strspn(line, " ");
	if (reader->is_in_comment) {
		reader->is_in_comment = !mf_starts_with(text, "*/");
		return true;
	}
	if (reader->is_in_table && *text == '"')
		return mf_vec_push(&reader->files, read_file_name(reader, &text));
	reader->is_in_table =
		mf_starts_with(line, "static const char") && memmem(line, length, "__pyx_f[]", strlen("__pyx_f[]"));
	if (mf_starts_with(text, "/* \"")) {
		read_comment(reader, text + strlen("/* "));
		return true;
	}
	if (text == line)
		read_function_head(reader, line, length);
	reader->follows_comment &= text == line + length;
	struct stretch stretch = reader->current;
	struct mf_origin exact = read_error_position(reader, line, length);
	if (exact.file)
		stretch.origin = exact;
	return add_stretch(reader, stretch);
}

static bool read_lines(struct reader *reader, const char *text, size_t size)
{
	for (const char *line = text; line < text + size; reader->current.first_line++) {
		const char *end = memchr(line, '\n', (size_t)(text + size - line)) ?: text + size;
		if (!read_line(reader, line, (size_t)(end - line)))
			return false;
		line = end + 1;
	}
	// The last function ends with the file.
	return add_stretch(reader, (struct stretch){ .first_line = reader->current.first_line });
}

struct mf_generated_c *mf_generated_c_index(struct mf_pool *pool, const char *text, size_t size)
{
	struct reader reader = { .pool = pool, .index = mf_calloc(1, sizeof *reader.index), .current.first_line = 1 };
	if (reader.index && !read_lines(&reader, text, size)) {
		mf_generated_c_free(reader.index);
		reader.index = NULL;
	}
	mf_vec_free(&reader.files);
	return reader.index;
}

void mf_generated_c_free(struct mf_generated_c *index)
{
	if (index)
		mf_vec_free(&index->stretches);
	free(index);
}

struct mf_origin mf_generated_c_find(const struct mf_generated_c *index, int line, const char *function)
{
	size_t low = 0;
	for (size_t high = index->stretches.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (index->stretches.items[middle].first_line <= line)
			low = middle + 1;
		else
			high = middle;
	}
	const struct stretch *stretch = low ? &index->stretches.items[low - 1] : NULL;
	// A dot starts the suffix of a part that the compiler has split off, such as an OpenMP region.
	size_t length = strcspn(function, ".");
	if (!stretch || !stretch->function || strncmp(stretch->function, function, length) != 0 ||
	    stretch->function[length])
		return (struct mf_origin){ 0 };
	return stretch->origin;
}
