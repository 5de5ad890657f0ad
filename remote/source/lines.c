#include "source/lines.h"

#include "base/vec.h"
#include "source/coding.h"

#include <sys/stat.h>
#include <unistd.h>

#define MAX_SOURCE_SIZE (16 * MF_MIB)
#define TAB_WIDTH 8

struct source {
	struct mf_source shown; // first, as mf_source_free gets its address
	char *warning;
	MF_VEC(char) text; // the lines, each with a NUL at its end
	MF_VEC(const char *) lines;
};

static struct mf_error *read_file(int fd, const char *name, struct mf_source_text *ret)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return mf_error_new(MF_OS, "cannot read %s: %s", name, strerror(errno));
	if ((uint64_t)status.st_size > MAX_SOURCE_SIZE)
		return mf_error_new(MF_UNSUPPORTED, "%s is larger than %zu MB, so its source is not shown", name,
				    MAX_SOURCE_SIZE / MF_MIB);
	ret->bytes = mf_calloc((size_t)status.st_size + 1, 1);
	if (!ret->bytes)
		return mf_error_no_memory();
	ssize_t length = pread(fd, ret->bytes, (size_t)status.st_size, 0);
	if (length < 0)
		return mf_error_new(MF_OS, "cannot read %s: %s", name, strerror(errno));
	ret->size = (size_t)length;
	return NULL;
}

static bool starts_a_character(char byte)
{
	enum { TOP_BITS = 0xc0, CONTINUATION = 0x80 }; // of UTF-8
	return (byte & TOP_BITS) != CONTINUATION;
}

// As for Python, a form feed ends no line, and in the indentation starts that anew.
static bool add_line(struct source *source, const char *line, const char *end)
{
	const char *form_feed = memrchr(line, '\f', strspn(line, " \t\f"));
	bool stored = true;
	size_t column = 0;
	for (const char *at = form_feed ? form_feed + 1 : line; at < end; at++) {
		bool is_blank = *at == '\t' || *at == '\f' || *at == '\0';
		column += starts_a_character(*at);
		stored &= mf_vec_push(&source->text, (char)(is_blank ? ' ' : *at));
		for (; *at == '\t' && column % TAB_WIDTH; column++)
			stored &= mf_vec_push(&source->text, ' ');
	}
	return stored && mf_vec_push(&source->text, '\0');
}

// Lines end where Python ends them: in LF, CR LF or CR.
static bool split(struct source *source, struct mf_source_text text)
{
	const char *text_end = text.bytes + text.size;
	for (const char *line = text.bytes; line < text_end;) {
		const char *end = line;
		while (end < text_end && *end != '\n' && *end != '\r')
			end++;
		if (!add_line(source, line, end))
			return false;
		line = end + (mf_starts_with(end, "\r\n") ? 2 : 1);
	}
	for (size_t at = 0; at < source->text.count; at += strlen(source->text.items + at) + 1)
		if (!mf_vec_push(&source->lines, source->text.items + at))
			return false;
	return true;
}

// `name` is NULL if the text needs no decoding.
static struct mf_error *make_source(struct mf_source_text *text, const char *name, struct mf_source **ret)
{
	uint64_t failures = mf_allocation_failures();
	struct source *source = mf_calloc(1, sizeof *source);
	if (!source)
		return mf_error_no_memory();
	source->warning = name ? mf_source_decode(text, name) : NULL;
	if (!split(source, *text) || mf_allocation_failures() != failures) {
		mf_source_free(&source->shown);
		return mf_error_no_memory();
	}
	source->shown = (struct mf_source){ source->lines.count, source->lines.items, source->warning };
	*ret = &source->shown;
	return NULL;
}

struct mf_error *mf_source_read(int fd, const char *name, struct mf_source **ret)
{
	struct mf_source_text text = { 0 };
	struct mf_error *error = read_file(fd, name, &text);
	close(fd);
	if (!error)
		error = make_source(&text, name, ret);
	free(text.bytes);
	return error;
}

struct mf_error *mf_source_adopt(char *utf8, struct mf_source **ret)
{
	struct mf_error *error = make_source(&(struct mf_source_text){ utf8, strlen(utf8) }, NULL, ret);
	free(utf8);
	return error;
}

void mf_source_free(struct mf_source *source)
{
	struct source *whole = (struct source *)source;
	if (!whole)
		return;
	mf_vec_free(&whole->lines);
	mf_vec_free(&whole->text);
	free(whole->warning);
	free(whole);
}
