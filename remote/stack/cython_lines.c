#include "stack/cython_lines.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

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

// The C was written before it was compiled, so a newer file may have other lines.
static bool is_newer(const struct stat *c_status, const struct mf_file *file)
{
	struct stat status;
	return file->image.bytes || fstat(file->image.fd, &status) != 0 ||
	       mf_nanoseconds(c_status->st_mtim) > mf_nanoseconds(status.st_mtim);
}

// To be freed. NULL unless it is Cython's C, and can be trusted to be what `file` was compiled from.
static char *read_c(const struct mf_naming *naming, const struct mf_file *file, const char *path, int fd, size_t *size)
{
	struct stat status;
	if (!has_signature(fd) || fstat(fd, &status) != 0)
		return NULL;
	if (is_newer(&status, file)) {
		mf_notice(naming->modules->notices, "%s is newer than %s, so it is not used to find Cython's lines",
			  path, file->name);
		return NULL;
	}
	if ((uint64_t)status.st_size > MF_MAX_GENERATED_C_SIZE) {
		mf_notice(naming->modules->notices,
			  "%s is larger than %zu MB, so it is not used to find Cython's lines", path,
			  MF_MAX_GENERATED_C_SIZE / MF_MIB);
		return NULL;
	}
	char *text = mf_calloc((size_t)status.st_size + 1, 1);
	ssize_t length = text ? pread(fd, text, (size_t)status.st_size, 0) : 0;
	*size = (size_t)MF_MAX(length, 0);
	return text;
}

// A file that cannot be used gets an empty index, so that it is tried only once.
static const struct mf_generated_c *index_of(const struct mf_naming *naming, const struct mf_file *file,
					     const char *path)
{
	uint64_t key = mf_name_cache_key(file, path);
	struct mf_generated_c *index = mf_map_get(&naming->name_cache->c_files, key);
	if (index)
		return index;
	size_t size = 0;
	char *text = NULL;
	int fd = open_in_target(naming, path);
	if (fd >= 0) {
		text = read_c(naming, file, path, fd, &size);
		close(fd);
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
	for (const char *end = strrchr(neighbour, '/'); end; end = memrchr(neighbour, '/', (size_t)(end - neighbour))) {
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
	// A build that is to be reproducible may record no absolute directory.
	const char *directory = place->directory && place->directory[0] == '/' ? place->directory : NULL;
	struct mf_origin origin = { 0 };
	const char *built = NULL;
	if (mf_is_cython_source(place->file)) { // the C had #line directives
		built = directory ? mf_pool_format(naming->strings, "%s/", directory) : "";
		origin = (struct mf_origin){ mf_pool_string(naming->strings, place->file), place->line };
	} else if (place->file[0] == '/' || directory) {
		built = place->file[0] == '/' ? mf_pool_string(naming->strings, place->file) :
						mf_pool_format(naming->strings, "%s/%s", directory, place->file);
		const struct mf_generated_c *index = built ? index_of(naming, file, built) : NULL;
		if (index)
			origin = mf_generated_c_find(index, place->line, function);
	}
	if (origin.file && built)
		origin.file = locate(naming, file, built, origin.file);
	return origin;
}
