#include "runtime/cpython/imports.h"

#include "runtime/readable.h"

#define BOOTSTRAP_FILE "<frozen importlib._bootstrap>"

static const char *const helper_files[] = {
	BOOTSTRAP_FILE,
	"<frozen importlib._bootstrap_external>",
	"<frozen zipimport>",
	NULL,
};

enum mf_import_part mf_import_part_of(const char *function, const char *file)
{
	if (strcmp(function, "import_module") == 0)
		return mf_matches_any(file, (const char *const[]){ "*/importlib/__init__.py", NULL }) ?
			       MF_IMPORT_HELPER :
			       MF_NOT_IMPORTLIB;
	if (file[0] != '<' || !mf_matches_any(file, helper_files))
		return MF_NOT_IMPORTLIB;
	if (strcmp(file, BOOTSTRAP_FILE) != 0)
		return MF_IMPORT_HELPER;
	if (strcmp(function, MF_IMPORT_WAIT_FUNCTION) == 0)
		return MF_IMPORT_WAIT;
	return strcmp(function, MF_IMPORT_FUNCTION) == 0 ? MF_IMPORT_ITSELF : MF_IMPORT_HELPER;
}

// A name that cannot be read is no reason to doubt the stack.
static bool locate_name(struct mf_heap heap, uint64_t frame, struct mf_text *ret)
{
	size_t misses = heap.memory->miss_count;
	uint64_t name = mf_untag(mf_heap_word(heap, frame + heap.layout->frame.locals));
	bool is_there = name && mf_heap_locate_string(heap, name, ret) && ret->size &&
			mf_snapshot_read(heap.memory, ret->address, NULL, ret->size);
	mf_snapshot_forget_misses(heap.memory, misses);
	return is_there;
}

void mf_import_copy_name(struct mf_heap heap, uint64_t frame)
{
	struct mf_text text;
	locate_name(heap, frame, &text);
}

static const struct mf_readable *plain_import(struct mf_pool *strings)
{
	return mf_pool_readable(strings, mf_pool_string(strings, "import"), NULL, 0);
}

const struct mf_readable *mf_import_name(struct mf_heap heap, struct mf_pool *strings, uint64_t frame)
{
	unsigned char contents[MF_MAX_STRING_LENGTH * sizeof(uint32_t)];
	struct mf_text text;
	if (!locate_name(heap, frame, &text) || !mf_snapshot_read(heap.memory, text.address, contents, text.size))
		return plain_import(strings);
	char *name = mf_text_to_utf8(text, contents);
	const char *function = name ? mf_pool_format(strings, "import %s", name) : NULL;
	free(name);
	return mf_pool_readable(strings, function, NULL, 0);
}

static bool is_named_import(const struct mf_python_frame *frame)
{
	return frame->readable && !frame->readable->file;
}

void mf_import_name_other_runs(struct mf_pool *strings, struct mf_python_frame *frames, size_t count)
{
	bool has_name = false;
	for (size_t i = 0; i < count; i++) {
		// _find_and_load itself may wait for the module.
		if (i + 1 < count && is_named_import(&frames[i]) && frames[i].readable == frames[i + 1].readable)
			frames[i].is_wrapper = true;
		if (!frames[i].is_wrapper) {
			has_name = is_named_import(&frames[i]);
			continue;
		}
		bool run_goes_on = i + 1 < count && (frames[i + 1].is_wrapper || is_named_import(&frames[i + 1]));
		if (!run_goes_on && !has_name) {
			frames[i].is_wrapper = false;
			frames[i].readable = plain_import(strings);
		}
	}
}
