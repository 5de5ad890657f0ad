#include "runtime/cpython/script.h"

#include "runtime/cpython/state.h"
#include "runtime/cpython/tables.h"

// runpy makes modules named __main__ too. It leaves sys.path alone, and gives them a string as __package__.
static bool is_main_script(struct mf_heap heap, uint64_t interp, const char *file)
{
	uint64_t module = mf_heap_module(heap, interp, "__main__");
	char *main_file = mf_heap_read_string(heap, mf_heap_attribute(heap, module, "__file__"));
	bool is_same = main_file && strcmp(main_file, file) == 0;
	free(main_file);
	return is_same && mf_heap_is_instance(heap, mf_heap_attribute(heap, module, "__package__"), "NoneType");
}

char *mf_cpython_script_directory(struct mf_runtime *runtime, const char *file, size_t index)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	struct mf_heap heap = { &python->build.layout, &python->tstates.present, 0 };
	mf_cpython_look(python);
	const struct mf_tstate_list *known = &python->tstates.known;
	uint64_t main_interp = known->all.count ? known->all.items[known->all.count - 1].interp : 0;
	if (!main_interp || !is_main_script(heap, main_interp, file))
		return NULL;
	uint64_t path = mf_heap_attribute(heap, mf_heap_module(heap, main_interp, "sys"), "path");
	if (!mf_heap_is_instance(heap, path, "list") || index >= mf_heap_field(heap, path, MF_OB_SIZE))
		return NULL;
	uint64_t entry = mf_heap_word(heap, mf_heap_field(heap, path, MF_LIST_ITEMS) + index * MF_WORD);
	char *directory = mf_heap_read_string(heap, entry);
	return directory ? directory : mf_strdup("");
}
