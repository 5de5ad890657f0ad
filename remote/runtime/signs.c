#include "runtime/signs.h"

#include "runtime/cpython/launcher.h"

#include <unistd.h>

#define MAX_SEARCHED_TEXT (32 * MF_MIB)
#define CHUNK_SIZE (64 * MF_KIB)
// Every CPython has this message. It lacks its first letter here, so that our own programs do not match.
#define MESSAGE_START 'F'
#define MESSAGE_REST "atal Python error: "

static const char *const extensions[] = { "*.cpython-*.so", "*.abi3.so", "*.pypy*.so", NULL };
static const char *const launchers[] = { MF_CPYTHON_LAUNCHERS, "pypy", "pypy[23]*", NULL };
static const char *const libraries[] = { "libpython[23].*", "libpypy*", NULL };

bool mf_is_name_of_python(const char *name)
{
	return mf_matches_any(name, launchers);
}

bool mf_is_name_of_extension(const char *name)
{
	return mf_matches_any(name, extensions);
}

static bool holds_message(const char *text, size_t size)
{
	const char *end = text + size;
	for (const char *at = text + 1;
	     at < end && (at = memmem(at, (size_t)(end - at), MESSAGE_REST, strlen(MESSAGE_REST))); at++)
		if (at[-1] == MESSAGE_START)
			return true;
	return false;
}

static bool has_cpythons_texts(struct mf_module *module)
{
	GElf_Shdr section;
	if (!mf_module_load(module) || module->file->image.bytes ||
	    !mf_image_section(&module->file->image, ".rodata", &section))
		return false;
	char *chunk = mf_malloc(CHUNK_SIZE);
	bool found = false;
	for (size_t at = 0; chunk && !found && at < MF_MIN(section.sh_size, MAX_SEARCHED_TEXT);
	     at += CHUNK_SIZE - sizeof MESSAGE_REST) {
		ssize_t size = pread(module->file->image.fd, chunk, CHUNK_SIZE, (off_t)(section.sh_offset + at));
		found = size > 0 && holds_message(chunk, (size_t)size);
	}
	free(chunk);
	return found;
}

bool mf_runtimes_ruled_out(const struct mf_runtimes *set, const struct mf_module *module)
{
	return mf_map_get(&set->passed_over, (uintptr_t)module);
}

const struct mf_module *mf_find_sign_of_python(const struct mf_runtimes *set, bool must_have_started)
{
	const struct mf_modules *modules = set->context.modules;
	struct mf_module *executable = mf_modules_main(modules);
	if (!must_have_started && executable && mf_is_name_of_python(executable->file->name))
		return executable;
	MF_EACH(mapped, &modules->mapped) {
		const struct mf_file *file = mapped->module->file;
		if (mf_is_name_of_extension(file->name) ||
		    (!must_have_started && mf_matches_any(file->name, libraries) &&
		     mf_runtimes_ruled_out(set, mapped->module)))
			return mapped->module;
	}
	return !must_have_started && executable && mf_runtimes_ruled_out(set, executable) &&
			       has_cpythons_texts(executable) ?
		       executable :
		       NULL;
}
