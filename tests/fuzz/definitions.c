// An ELF file as an extension of CPython's: its data, its relocations, and the tables that name its functions.
#include "runtime/cpython/definitions.h"
#include "elf/modules.h"
#include "runtime/cpython/builtins.h"
#include "runtime/cpython/layout.h"
#include "support/fake_target.h"
#include "support/fuzzer.h"

#define MOST_LOOKUPS 50

// No input may lead to the network.
int LLVMFuzzerInitialize(int *argc, char ***argv) // NOLINT(readability-non-const-parameter): libFuzzer's type
{
	return unsetenv("DEBUGINFOD_URLS");
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	return mutate_in_place(data, size, seed);
}

static void name_functions(struct mf_file *file, unsigned version)
{
	struct mf_python_file source = { .file = file, .version = version };
	struct mf_pool strings = { 0 };
	struct mf_definitions *all = mf_find_definitions(file, version);
	for (size_t i = 0; all && i < MF_MIN(all->entry_count, MOST_LOOKUPS); i++) {
		const struct mf_entry *entry = &all->entries[i];
		REQUIRE(!i || entry[-1].function <= entry->function);
		REQUIRE(entry->owner < all->owner_count || entry->owner == MF_NO_OWNER);
		read_text(mf_find_builtin(source, entry->function, &strings).name);
		read_text(mf_find_builtin(source, entry->function - MF_WORD, &strings).name);
	}
	free(all);
	mf_pool_free(&strings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fake_target fake;
	struct mf_notices notices = { 0 };
	fake_target_init(&fake, data, size);
	fake_target_append_to_file(&fake, data, size);
	struct mf_modules modules = { .target = &fake.target, .notices = &notices };
	bool code_removed = false;
	REQUIRE(!mf_modules_refresh(&modules, &code_removed));
	struct mf_module *module = mf_modules_find(&modules, FAKE_MEMORY_START);
	REQUIRE(module);
	mf_module_load(module);
	name_functions(module->file, mf_hash_bytes(data, size) % 2 ? MF_PYTHON(2, 7) : MF_PYTHON(3, 15));
	mf_modules_free(&modules);
	mf_notices_free(&notices);
	fake_target_deinit(&fake);
	return 0;
}
