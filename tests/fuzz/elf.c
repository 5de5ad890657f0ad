// An ELF file as a module's, as a JIT's image, and as what is left in memory of a deleted one: symbols, unwind
// information, relocations and lines.
#include "elf/modules.h"
#include "elf/rebuild.h"
#include "elf/relocate.h"
#include "support/fake_target.h"
#include "support/fuzzer.h"
#include "target/elf_header.h"

// No input may lead to the network.
int LLVMFuzzerInitialize(int *argc, char ***argv) // NOLINT(readability-non-const-parameter): libFuzzer's type
{
	return unsetenv("DEBUGINFOD_URLS");
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	return mutate_in_place(data, size, seed);
}

static void find_lines(struct mf_lines *lines, uint64_t address)
{
	struct mf_source_place places[MF_MAX_INLINE_DEPTH];
	for (size_t i = mf_lines_find(lines, address, places); i-- > 0;) {
		read_text(places[i].function);
		read_text(places[i].file);
	}
}

static void use_file(struct mf_file *file)
{
	MF_EACH(symbol, &mf_file_symbols(file)->list) {
		read_text(symbol->name);
		uint64_t middle = symbol->span.start + mf_span_size(symbol->span) / 2;
		const struct mf_cfi *table;
		const struct mf_fde *fde = mf_file_find_fde(file, middle, &table);
		REQUIRE(!fde || (mf_span_holds(fde->span, middle) && fde->offset < table->size));
		const struct mf_symbol *function = mf_file_find_function(file, middle);
		REQUIRE(!function || mf_span_holds(function->span, middle));
		find_lines(mf_file_lines(file), middle);
	}
}

static void read_as_module(struct fake_target *fake, struct mf_notices *notices)
{
	struct mf_modules modules = { .target = &fake->target, .notices = notices };
	bool code_removed = false;
	REQUIRE(!mf_modules_refresh(&modules, &code_removed));
	struct mf_module *module = mf_modules_find(&modules, FAKE_MEMORY_START);
	REQUIRE(module);
	mf_module_load(module);
	mf_module_symbol(module, "total");
	use_file(module->file);
	mf_modules_free(&modules);
}

// A mapping with no file is copied from memory.
static void read_as_image(struct fake_target *fake, struct mf_notices *notices)
{
	struct mf_mapping mapping = { .span = { FAKE_MEMORY_START, FAKE_MEMORY_START + fake->size }, .path = "" };
	struct mf_debug_search search = { 0 };
	struct mf_file *file = mf_file_create(&fake->target, notices, &search, &mapping);
	REQUIRE(file);
	if (mf_file_open(file, &mapping, 0)) {
		mf_image_relocate(&file->image);
		use_file(file);
	}
	mf_file_destroy(file);
}

static void read_as_deleted(struct fake_target *fake, struct mf_notices *notices)
{
	struct mf_debug_search search = { 0 };
	struct mf_file *file = mf_file_create(&fake->target, notices, &search, &(struct mf_mapping){ .path = "" });
	REQUIRE(file);
	if (mf_rebuild_image(&fake->target, FAKE_MEMORY_START, &file->image))
		use_file(file);
	mf_file_destroy(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fake_target fake;
	struct mf_notices notices = { 0 };
	fake_target_init(&fake, data, size);
	fake_target_append_to_file(&fake, data, size);
	struct mf_elf_header header;
	mf_elf_header_from_file(&header, fake.fd);
	mf_elf_header_has_code_in(&header, fake.fd, (struct mf_span){ 0, MF_PAGE_SIZE }, MF_PAGE_SIZE);
	mf_elf_header_is_mapped_as(&header, fake.fd, &header);
	read_as_module(&fake, &notices);
	read_as_image(&fake, &notices);
	read_as_deleted(&fake, &notices);
	mf_notices_free(&notices);
	fake_target_deinit(&fake);
	return 0;
}
