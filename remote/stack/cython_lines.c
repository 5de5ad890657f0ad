#include "stack/cython_lines.h"

#include "target/files.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// An installer writes a package's files in any order.
#define TIME_TO_INSTALL (10 * MF_SECOND)

struct c_file {
	const char *path;
	int fd;		 // -1 if there is none
	uint64_t leeway; // by how much it may be newer than its module
};

static int open_in_target(const struct mf_naming *naming, const char *path)
{
	struct mf_target *target = naming->modules->target;
	return target->ops->open_path(target, path, 0);
}

static bool has_signature(int fd)
{
	char start[sizeof MF_CYTHON_SIGNATURE] = "";
	return pread(fd, start, sizeof start - 1, 0) > 0 && strcmp(start, MF_CYTHON_SIGNATURE) == 0;
}

// Where it was compiled, or else beside the module, since many wheels have it there.
static struct c_file open_c(const struct mf_naming *naming, const struct mf_file *file, const char *built)
{
	int fd = built[0] == '/' ? open_in_target(naming, built) : -1;
	if (fd >= 0)
		return (struct c_file){ built, fd, 0 };
	int directory_length = (int)(basename(file->path) - file->path);
	const char *beside = mf_pool_format(naming->strings, "%.*s%s", directory_length, file->path, basename(built));
	return (struct c_file){ beside, beside && beside[0] == '/' ? open_in_target(naming, beside) : -1,
				TIME_TO_INSTALL };
}

// The C was written before it was compiled, so a newer file may have other lines.
static bool is_newer(const struct stat *c_status, uint64_t leeway, const struct mf_file *file)
{
	struct stat status;
	return file->image.bytes || fstat(file->image.fd, &status) != 0 ||
	       mf_nanoseconds(c_status->st_mtim) > mf_nanoseconds(status.st_mtim) + leeway;
}

// To be freed. NULL unless it is Cython's C, and can be trusted to be what `file` was compiled from.
static char *read_c(struct mf_notices *notices, const struct mf_file *file, struct c_file c, size_t *size)
{
	struct stat status;
	if (!has_signature(c.fd) || fstat(c.fd, &status) != 0)
		return NULL;
	if (is_newer(&status, c.leeway, file)) {
		mf_notice(notices, "%s is newer than %s, so it is not used to find Cython's lines", c.path, file->name);
		return NULL;
	}
	if ((uint64_t)status.st_size > MF_MAX_GENERATED_C_SIZE) {
		mf_notice(notices, "%s is larger than %zu MB, so it is not used to find Cython's lines", c.path,
			  MF_MAX_GENERATED_C_SIZE / MF_MIB);
		return NULL;
	}
	char *text = mf_calloc((size_t)status.st_size + 1, 1);
	*size = text ? mf_read_file_at(c.fd, text, (size_t)status.st_size, 0) : 0;
	return text;
}

// A file that cannot be used gets an empty index, so that it is tried only once.
static const struct mf_generated_c *index_of(const struct mf_naming *naming, const struct mf_file *file,
					     const char *built)
{
	uint64_t key = mf_name_cache_key(file, built);
	struct mf_generated_c *index = mf_map_get(&naming->name_cache->c_files, key);
	if (index)
		return index;
	size_t size = 0;
	char *text = NULL;
	struct c_file c = open_c(naming, file, built);
	if (c.fd >= 0) {
		text = read_c(naming->modules->notices, file, c, &size);
		close(c.fd);
	}
	index = mf_generated_c_index(naming->strings, text ?: "", size);
	free(text);
	if (!index || mf_map_put(&naming->name_cache->c_files, key, index))
		return index;
	mf_generated_c_free(index);
	return NULL;
}

// In the directory of `neighbour`, or the nearest above it that has such a file.
static const char *find_near(const struct mf_naming *naming, const char *neighbour, const char *name)
{
	// A build that is to be reproducible may record no absolute directory.
	const char *end = neighbour[0] == '/' ? strrchr(neighbour, '/') : NULL;
	for (; end; end = memrchr(neighbour, '/', (size_t)(end - neighbour))) {
		char path[PATH_MAX];
		if (snprintf(path, sizeof path, "%.*s/%s", (int)(end - neighbour), neighbour, name) >= (int)sizeof path)
			continue;
		int fd = open_in_target(naming, path);
		if (fd >= 0) {
			close(fd);
			return mf_pool_string(naming->strings, path);
		}
	}
	return NULL;
}

// The name counts from where Cython ran, or from the top of the package. The C is mostly written below the first, and
// the module installed below the second. `built` is the C's path, or another in the tree in which it was compiled.
static const char *locate(const struct mf_naming *naming, const struct mf_file *file, const char *built,
			  const char *name)
{
	uint64_t key = mf_name_cache_key(file, name);
	const char *path = name[0] == '/' ? name : mf_map_get(&naming->name_cache->sources, key);
	if (!path) {
		path = find_near(naming, built, name) ?: find_near(naming, file->path, name) ?: name;
		(void)mf_map_put(&naming->name_cache->sources, key, (void *)path);
	}
	return path;
}

struct mf_origin mf_find_cython_line(const struct mf_naming *naming, const struct mf_file *file,
				     const struct mf_source_place *place, const char *function)
{
	if (!place->file || !place->line)
		return (struct mf_origin){ 0 };
	const char *directory = place->directory ?: ".";
	bool has_line_directives = mf_is_cython_source(place->file);
	const char *built = has_line_directives	  ? mf_pool_format(naming->strings, "%s/", directory) :
			    place->file[0] == '/' ? mf_pool_string(naming->strings, place->file) :
						    mf_pool_format(naming->strings, "%s/%s", directory, place->file);
	const struct mf_generated_c *index = built && !has_line_directives ? index_of(naming, file, built) : NULL;
	struct mf_origin origin = { 0 };
	if (index)
		origin = mf_generated_c_find(index, place->line, function);
	else if (built && has_line_directives)
		origin = (struct mf_origin){ mf_pool_string(naming->strings, place->file), place->line };
	if (origin.file)
		origin.file = locate(naming, file, built, origin.file);
	return origin;
}
