#include "stack/readable.h"

#include "names/cython.h"
#include "names/fortran.h"
#include "names/mypyc.h"
#include "names/numba.h"
#include "names/templates.h"
#include "stack/cython_lines.h"
#include "target/files.h"

#include <unistd.h>

#define MAX_CONSTANTS_SIZE (16 * MF_MIB)

struct constants {
	size_t size;
	char bytes[];
};

// NULL when memory runs out.
static const struct constants *constants_of(const struct mf_naming *naming, const struct mf_file *file)
{
	struct constants *constants = mf_map_get(&naming->name_cache->constants, (uintptr_t)file);
	if (constants)
		return constants;
	GElf_Shdr header = { 0 };
	bool is_there = !file->image.bytes && mf_image_section(&file->image, ".rodata", &header);
	size_t size = is_there ? MF_MIN(header.sh_size, MAX_CONSTANTS_SIZE) : 0;
	constants = mf_malloc(sizeof *constants + size);
	if (!constants || !mf_map_put(&naming->name_cache->constants, (uintptr_t)file, constants)) {
		free(constants);
		return NULL;
	}
	constants->size = size ? mf_read_file_at(file->image.fd, constants->bytes, size, header.sh_offset) : 0;
	return constants;
}

// These rules search the whole file, so each function is named only once.
static struct mf_better_name name_by_facts(const struct mf_naming *naming, struct mf_file *file, const char *function)
{
	uint64_t key = mf_name_cache_key(file, function);
	const struct mf_better_name *known = mf_map_get(&naming->name_cache->names, key);
	if (known)
		return *known;
	bool is_cythons = mf_may_be_cythons(function);
	const struct constants *constants = is_cythons ? constants_of(naming, file) : NULL;
	struct mf_name_facts facts = { file->path, mf_file_symbols(file), constants ? constants->bytes : NULL,
				       constants ? constants->size : 0 };
	struct mf_better_name name = (is_cythons ? mf_cython_name : mf_mypyc_name)(naming->strings, function, &facts);
	struct mf_better_name *copy = mf_malloc(sizeof *copy);
	if (copy && mf_map_put(&naming->name_cache->names, key, copy))
		*copy = name;
	else
		free(copy);
	return name;
}

static bool is_numbas(const struct mf_file *file)
{
	return strstr(file->path, "/numba/");
}

// Other JITs' names can look like numba's.
static bool has_numba(const struct mf_modules *modules)
{
	MF_EACH(module, &modules->all)
		if (is_numbas((*module)->file))
			return true;
	return false;
}

static struct mf_better_name name_native(const struct mf_naming *naming, struct mf_file *file, const char *symbol,
					 const struct mf_frame *frame)
{
	if (mf_may_be_cythons(frame->function) || mf_may_be_mypycs(frame->function)) {
		struct mf_better_name name = name_by_facts(naming, file, frame->function);
		if (name.function || name.wrapping)
			return name;
	}
	if (is_numbas(file) && mf_is_numba_dispatch(frame->function))
		return (struct mf_better_name){ .wrapping = MF_WRAPS };
	const char *folded = mf_fold_templates(naming->strings, symbol, frame->function);
	return folded ? (struct mf_better_name){ .function = folded } :
			mf_fortran_name(naming->strings, frame->function, frame->file);
}

// A public cdef function has the name that its author gave it, and only its file is a sign: work.c, in work.so.
static bool may_be_in_cythons_c(const struct mf_frame *frame, struct mf_better_name name)
{
	if (mf_may_be_cythons(frame->function))
		return name.function && !name.has_no_source;
	return frame->file && strncmp(basename(frame->file), frame->module, strcspn(frame->module, ".") + 1) == 0;
}

static void add_cython_line(const struct mf_naming *naming, const struct mf_file *file,
			    const struct mf_source_place *place, struct mf_frame *frame)
{
	struct mf_origin origin = mf_find_cython_line(naming, file, place, frame->function);
	if (!origin.file)
		return;
	frame->readable = (struct mf_readable){ frame->readable.function ?: frame->function, origin.file, origin.line };
	frame->flags |= MF_FRAME_TRANSLATED;
}

static bool wraps(struct mf_better_name name, const struct mf_frame *inlined)
{
	if (name.wrapping != MF_WRAPS_INLINED)
		return name.wrapping == MF_WRAPS;
	return inlined && name.function && inlined->readable.function == name.function;
}

// Argument Clinic writes a built-in's function, which unpacks the arguments for the author's FUNCTION_impl.
static bool is_clinic_pair(const struct mf_frame *outer, const struct mf_frame *inner)
{
	const char *ending = outer->function && inner->function ? mf_after(inner->function, outer->function) : NULL;
	return ending && strcmp(ending, "_impl") == 0;
}

// The runtime's tables name only the outermost of a site's frames.
static struct mf_better_name name_builtin(const struct mf_site_record *site, const struct mf_naming *naming,
					  struct mf_frame *frames, size_t count)
{
	const char *function = mf_site_runtimes_name(site, naming->strings);
	struct mf_frame *outermost = &frames[count - 1];
	if (!function || count == 1 || !is_clinic_pair(outermost, outermost - 1))
		return (struct mf_better_name){ .function = function };
	struct mf_frame *body = outermost - 1;
	body->readable = (struct mf_readable){ function, body->file, body->line };
	return (struct mf_better_name){ .function = function, .wrapping = MF_WRAPS };
}

void mf_make_readable(const struct mf_site_record *site, const struct mf_naming *naming,
		      const struct mf_source_place *places, struct mf_frame *frames, size_t count)
{
	struct mf_file *file = site->key.module ? site->key.module->file : NULL;
	bool may_be_numbas = site->key.label && has_numba(naming->modules);
	for (size_t i = 0; i < count; i++) {
		struct mf_frame *frame = &frames[i];
		struct mf_better_name name = { 0 };
		if (frame->function && file)
			name = name_native(naming, file, places[i].function, frame);
		else if (frame->function && may_be_numbas)
			name = mf_numba_name(naming->strings, frame->function);
		// A compiler's name is the better, since it is the same for a wrapper and for what that calls.
		if (i + 1 == count && !name.function && !name.wrapping)
			name = name_builtin(site, naming, frames, count);
		if (name.has_no_source)
			frame->readable.function = name.function;
		else if (name.function)
			frame->readable = (struct mf_readable){ name.function, frame->file, frame->line };
		if (!frame->function && !name.function && frame->flags & MF_FRAME_INTERPRETER &&
		    !naming->shows_all_frames)
			frame->flags |= MF_FRAME_ANONYMOUS;
		if (wraps(name, i ? &frames[i - 1] : NULL))
			frame->flags |= MF_FRAME_WRAPPER;
		if (frame->function && file && may_be_in_cythons_c(frame, name))
			add_cython_line(naming, file, &places[i], frame);
	}
}
