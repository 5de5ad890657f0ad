#include "dump/sources.h"

#include <ctype.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_SOURCE_SIZE (16 << 20)
#define TAB_WIDTH 8
#define LONG_PATH 48

static char *read_file(const char *path, int fd, size_t *size)
{
	struct stat status;
	*size = fd >= 0 && fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
	if (*size > MAX_SOURCE_SIZE) {
		cli_say("%s is larger than 16 MB, so its source is not shown", path);
		*size = 0;
	}
	char *bytes = alloc_zeroed(*size + 1, 1);
	ssize_t length = *size ? pread(fd, bytes, *size, 0) : 0;
	*size = length > 0 ? (size_t)length : 0;
	if (fd >= 0)
		close(fd);
	return bytes;
}

// Lines end where Python ends them: in LF, CR LF or CR.
static void load(struct source *source, int fd)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	size_t size;
	char *bytes = read_file(source->path, fd, &size);
	size_t text_size;
	FILE *text = alloc_open_text(&source->text, &text_size);
	size_t at = strncmp(bytes, byte_order_mark, strlen(byte_order_mark)) == 0 ? strlen(byte_order_mark) : 0;
	for (int column = 0; at < size; at++) {
		if (bytes[at] == '\t') {
			column += fprintf(text, "%*s", TAB_WIDTH - column % TAB_WIDTH, "");
		} else if (bytes[at] == '\n' || bytes[at] == '\r') {
			at += bytes[at] == '\r' && bytes[at + 1] == '\n';
			column = 0;
			fputc_unlocked('\0', text);
		} else {
			column++;
			fputc_unlocked(bytes[at] ? bytes[at] : ' ', text);
		}
	}
	fclose(text);
	free(bytes);
	for (char *line = source->text; line < source->text + text_size; line += strlen(line) + 1)
		list_push(&source->lines, line);
}

const struct source *sources_get(struct sources *sources, struct mf_process *process, const char *path)
{
	EACH(known, &sources->all)
		if (strcmp((*known)->path, path) == 0)
			return *known;
	struct source *source = alloc_zeroed(1, sizeof *source);
	source->path = alloc_copy(path);
	load(source, mf_process_open_file(process, path));
	list_push(&sources->all, source);
	return source;
}

void sources_free(struct sources *sources)
{
	EACH(source, &sources->all) {
		list_free(&(*source)->lines);
		free((*source)->text);
		free((*source)->path);
		free(*source);
	}
	list_free(&sources->all);
}

static bool is_import_root(const char *name)
{
	static const char *const versioned[] = { "python", "pypy" };
	for (size_t i = 0; i < COUNT(versioned); i++)
		if (strncmp(name, versioned[i], strlen(versioned[i])) == 0 &&
		    isdigit((unsigned char)name[strlen(versioned[i])]) &&
		    strncmp(name - strlen("lib/"), "lib/", strlen("lib/")) == 0)
			return true;
	return strncmp(name, "site-packages/", strlen("site-packages/")) == 0 ||
	       strncmp(name, "dist-packages/", strlen("dist-packages/")) == 0;
}

const char *source_short_path(const char *path, const char *directory)
{
	const char *start = path;
	for (const char *slash = path, *next; (slash = strchr(slash, '/')) && (next = strchr(slash + 1, '/')); slash++)
		if (slash - path >= (ptrdiff_t)strlen("lib") && is_import_root(slash + 1))
			start = next + 1;
	size_t length = directory ? strlen(directory) : 0;
	if (start == path && length > 1 && strncmp(path, directory, length) == 0 && path[length] == '/')
		start = path + length + 1;
	// Shortens a long path by whole directories, but keeps the file's own directory.
	for (const char *slash;
	     strlen(start) > LONG_PATH && (slash = strchr(start + 1, '/')) && strchr(slash + 1, '/');)
		start = slash + 1;
	return start;
}
