// The lists in which a JIT registers its code: GDB's, libunwind's and libgcc's. The input is the memory that has them.
#include "jit/registry.h"
#include "support/fake_target.h"
#include "support/frame_table.h"
#include "support/heap_mutator.h"

// The memory starts with this.
struct roots {
	uint64_t gdb_version, gdb_changed, gdb_first;
	uint64_t libunwind_version, libunwind_first;
	uint64_t libgcc_first, libgcc_tree;
};

#define ROOT(member) (FAKE_MEMORY_START + offsetof(struct roots, member))

static const struct {
	const struct mf_registry_kind *kind;
	uint64_t root;
} lists[] = {
	{ &mf_gdb_interface_kind, ROOT(gdb_version) },
	{ &mf_libunwind_list_kind, ROOT(libunwind_version) },
	{ &mf_libgcc_frames_kind, ROOT(libgcc_first) },
	{ &mf_libgcc_frames_kind, ROOT(libgcc_tree) },
};

static struct mf_span new_table(struct seed *seed)
{
	uint64_t start = seed_allocate(seed, FRAME_TABLE_CODE_SIZE) + FRAME_TABLE_CODE_SIZE;
	seed_add_frame_table(seed, "zR");
	seed_align(seed, MF_WORD);
	return (struct mf_span){ start, FAKE_MEMORY_START + seed->size };
}

static uint64_t new_gdb_entry(struct seed *seed)
{
	enum { TEXT = 1, EH_FRAME, NAMES, SECTIONS };
	static const char names[] = "\0.eh_frame";
	uint64_t image = seed_allocate(seed, sizeof(Elf64_Ehdr));
	struct mf_span table = new_table(seed);
	const Elf64_Shdr sections[SECTIONS] = {
		[TEXT] = { .sh_type = SHT_NOBITS,
			   .sh_flags = SHF_EXECINSTR,
			   .sh_addr = table.start - FRAME_TABLE_CODE_SIZE,
			   .sh_size = FRAME_TABLE_CODE_SIZE },
		[EH_FRAME] = { .sh_name = 1,
			       .sh_type = SHT_PROGBITS,
			       .sh_addr = table.start,
			       .sh_offset = table.start - image,
			       .sh_size = mf_span_size(table) },
		[NAMES] = { .sh_type = SHT_STRTAB,
			    .sh_offset = seed_store(seed, names, sizeof names) - image,
			    .sh_size = sizeof names },
	};
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_REL,
		.e_shoff = seed_store(seed, sections, sizeof sections) - image,
		.e_shnum = SECTIONS,
		.e_shstrndx = NAMES,
	};
	seed_set(seed, image, &header, sizeof header);
	return SEED_STORE_WORDS(seed, 0, 0, image, header.e_shoff + sizeof sections);
}

static uint64_t new_libunwind_node(struct seed *seed)
{
	enum { FORMAT_REMOTE_TABLE = 2 };
	uint64_t table = new_table(seed).start;
	int32_t cie_length = mf_load_int32(seed->bytes + (table - FAKE_MEMORY_START));
	const int32_t entry[] = { 0, cie_length + (int32_t)sizeof cie_length };
	uint64_t index = seed_store(seed, entry, sizeof entry);
	uint64_t name = seed_store(seed, "compiled", sizeof "compiled");
	return SEED_STORE_WORDS(seed, 0, 0, table - FRAME_TABLE_CODE_SIZE, table, 0, FORMAT_REMOTE_TABLE, 0, name,
				table, 1, index);
}

static uint64_t new_libgcc_object(struct seed *seed, uint64_t table, uint64_t flags, uint64_t next)
{
	return SEED_STORE_WORDS(seed, 0, 0, 0, table, flags, next);
}

// A node has a lock, then its count and type in one word, then its entries.
static uint64_t new_libgcc_tree(struct seed *seed, uint64_t object)
{
	enum { NODE_SIZE = 256 };
	const uint64_t is_leaf = UINT64_C(1) << 32;
	uint64_t leaf = SEED_STORE_WORDS(seed, 0, 1 | is_leaf, 0, 0, object);
	uint64_t root = SEED_STORE_WORDS(seed, 0, 1, 0, leaf);
	seed_allocate(seed, NODE_SIZE);
	return root;
}

void write_seeds(void)
{
	enum { SORTED_FROM_ARRAY = 3 };
	struct seed seed = { 0 };
	seed_allocate(&seed, sizeof(struct roots));
	uint64_t table = new_table(&seed).start;
	uint64_t array = SEED_STORE_WORDS(&seed, table, 0);
	uint64_t object = new_libgcc_object(&seed, SEED_STORE_WORDS(&seed, array), SORTED_FROM_ARRAY, 0);
	seed_set_word(&seed, ROOT(libgcc_first), new_libgcc_object(&seed, table, 0, object));
	seed_set_word(&seed, ROOT(libgcc_tree), new_libgcc_tree(&seed, object));
	seed_set_word(&seed, ROOT(libunwind_first), new_libunwind_node(&seed));
	seed_set_word(&seed, ROOT(gdb_first), new_gdb_entry(&seed));
	seed_save(&seed);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	mutate_heap(data, size, seed);
	return size;
}

static void review(struct mf_registry *registry)
{
	struct mf_pool strings = { 0 };
	mf_snapshot_cache_present(registry->memory, registry->modules->target);
	registry->generation++;
	mf_registry_review(registry);
	for (struct mf_jit_code *code = TAILQ_FIRST(&registry->layer.by_use); code; code = TAILQ_NEXT(code, by_use)) {
		REQUIRE(mf_map_get(&registry->by_node, code->registration->node) == code->registration);
		mf_jit_code_label(code, code->span.start, &strings);
	}
	mf_pool_free(&strings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct mf_module module = { .mapped = true };
	struct fake_target fake;
	struct mf_notices notices = { 0 };
	struct mf_modules modules = { .target = &fake.target, .notices = &notices };
	struct mf_snapshot memory = { 0 };
	uint64_t serial = 0;
	fake_target_init(&fake, data, size);
	MF_EACH_IN(list, lists) {
		struct mf_registry registry;
		mf_registry_init(&registry, list->kind, &modules, &memory, &serial);
		mf_registry_add_root(&registry, &module, list->root);
		fake.size = size;
		review(&registry);
		// Some of what was registered goes away.
		fake.size = size / 2;
		review(&registry);
		mf_registry_deinit(&registry);
	}
	mf_snapshot_free(&memory);
	mf_notices_free(&notices);
	fake_target_deinit(&fake);
	return 0;
}
