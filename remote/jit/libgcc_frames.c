// libgcc_frames.c: the tables given to __register_frame, which have unwind information but no names.
// Up to GCC 12 the tables are in two lists, searched and not yet searched; from 13 on, in b-trees.
#include "jit/registry.h"

enum { OBJECT_TEXT_BASE = 8, OBJECT_DATA_BASE = 16, OBJECT_TABLE = 24, OBJECT_FLAGS = 32, OBJECT_NEXT = 40 };
enum { FLAG_SORTED = 1, FLAG_FROM_ARRAY = 2 };
enum { NODE_COUNT = 8, NODE_TYPE = 12, NODE_ENTRIES = 16, NODE_SIZE = 256 };
enum { INNER_NODE, LEAF_NODE };
// An inner entry is a separator and a child; a leaf's is a start, a size and an object.
enum { INNER_ENTRY_SIZE = 16, LEAF_ENTRY_SIZE = 24 };
#define MAX_PENDING_NODES 256
#define MAX_SEARCHED_BSS (64 * MF_KIB)

static void find_roots(struct mf_registry *registry, struct mf_module *module)
{
	static const char *const roots[] = { "unseen_objects", "seen_objects", "registered_frames" };
	if (!mf_module_symbol(module, "__register_frame_info").start)
		return;
	size_t count = registry->roots.count;
	for (size_t i = 0; i < MF_COUNT(roots); i++)
		mf_registry_add_root(registry, module, mf_module_symbol(module, roots[i]).start);
	if (registry->roots.count > count)
		return;
	// libgcc_s is stripped, but has few variables: each is tried as a root.
	GElf_Phdr segment;
	for (size_t index = 0; mf_image_next_segment(&module->file->image, &index, &segment);) {
		uint64_t start = module->bias + segment.p_vaddr;
		if (segment.p_memsz - segment.p_filesz <= MAX_SEARCHED_BSS)
			for (uint64_t at = segment.p_filesz; at < segment.p_memsz; at++)
				if ((start + at) % MF_WORD == 0)
					mf_registry_add_root(registry, module, start + at);
	}
}

// An object's text base and data base are both unused, and so 0, on the CPUs that we support.
static bool is_object(struct mf_snapshot *memory, uint64_t address)
{
	unsigned char object[OBJECT_NEXT];
	return mf_snapshot_read(memory, address, object, sizeof object) && !mf_load_word(object + OBJECT_TEXT_BASE) &&
	       !mf_load_word(object + OBJECT_DATA_BASE) && mf_load_word(object + OBJECT_TABLE);
}

// A removed entry stays behind in its leaf, so the watched link includes the leaf's count.
static bool visit_leaf(struct mf_registry *registry, uint64_t address, const unsigned char *leaf, size_t count)
{
	for (size_t i = 1; i <= count && NODE_ENTRIES + i * LEAF_ENTRY_SIZE <= NODE_SIZE; i++) {
		size_t end = NODE_ENTRIES + i * LEAF_ENTRY_SIZE;
		uint64_t object = mf_load_word(leaf + end - MF_WORD);
		if (!is_object(registry->memory, object) ||
		    !mf_registry_visit(registry, object, (struct mf_span){ address + NODE_COUNT, address + end }))
			return false;
	}
	return true;
}

static void walk_tree(struct mf_registry *registry, uint64_t root)
{
	uint64_t pending[MAX_PENDING_NODES] = { root };
	size_t pending_count = 1;
	for (size_t seen = 0; pending_count && seen < MF_MAX_REGISTRATIONS; seen++) {
		uint64_t address = pending[--pending_count];
		unsigned char node[NODE_SIZE];
		if (!mf_snapshot_read(registry->memory, address, node, sizeof node))
			return;
		size_t count = (uint32_t)mf_load_int32(node + NODE_COUNT);
		int32_t type = mf_load_int32(node + NODE_TYPE);
		if (type == LEAF_NODE && visit_leaf(registry, address, node, count))
			continue;
		if (type != INNER_NODE || NODE_ENTRIES + count * INNER_ENTRY_SIZE > NODE_SIZE ||
		    pending_count + count > MAX_PENDING_NODES)
			return;
		for (size_t i = 1; i <= count; i++)
			pending[pending_count++] = mf_load_word(node + NODE_ENTRIES + i * INNER_ENTRY_SIZE - MF_WORD);
	}
}

static void walk(struct mf_registry *registry, uint64_t root)
{
	uint64_t first = mf_snapshot_word_or_zero(registry->memory, root);
	if (!first || first % MF_WORD)
		return;
	if (is_object(registry->memory, first))
		mf_registry_visit_list(registry, root, OBJECT_NEXT);
	else
		walk_tree(registry, first);
}

static void load(struct mf_registration *registration, struct mf_snapshot *memory)
{
	uint64_t object = registration->node;
	unsigned char fields[OBJECT_FLAGS + 1];
	if (!is_object(memory, object) ||
	    !mf_registration_read(registration, memory,
				  (struct mf_span){ object + OBJECT_TEXT_BASE, object + sizeof fields },
				  fields + OBJECT_TEXT_BASE))
		return;
	uint64_t table = mf_load_word(fields + OBJECT_TABLE);
	// Once libgcc has searched an object, the field points to a sorted index, whose first word
	// is the original pointer.
	if (fields[OBJECT_FLAGS] & FLAG_SORTED)
		table = mf_snapshot_word_or_zero(memory, table);

	struct mf_fde_list fdes = { 0 };
	if (fields[OBJECT_FLAGS] & FLAG_FROM_ARRAY) {
		uint64_t member;
		for (size_t i = 0; i < MF_MAX_REGISTRATIONS && fdes.addresses.count < MF_MAX_REGISTRATIONS &&
				   (member = mf_snapshot_word_or_zero(memory, table + i * MF_WORD));
		     i++)
			mf_fde_list_add_table(&fdes, memory, member, UINT64_MAX);
		fdes.was_cut |= fdes.addresses.count >= MF_MAX_REGISTRATIONS;
	} else {
		mf_fde_list_add_table(&fdes, memory, table, UINT64_MAX);
	}
	mf_registration_load_fdes(registration, memory, &fdes);
	MF_EACH(fde, &registration->details->cfi.fdes)
		if (!mf_vec_push(&registration->spans, fde->span))
			return;
}

const struct mf_registry_kind mf_libgcc_frames_kind = { .find_roots = find_roots, .walk = walk, .load = load };
