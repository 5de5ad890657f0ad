// libunwind_list.c: the list that _U_dyn_register keeps. libunwind cannot read it from another process.
#include "jit/registry.h"
#include "target/code.h"

enum { LIST_FIRST = 8 };
enum { NODE_NEXT = 0, NODE_START = 16, NODE_END = 24, NODE_FORMAT = 40, NODE_SIZE = 88 };
// Version 1.6 put load_offset before the union.
enum { OLD_UNION = 48, UNION = 56 };
enum { UNION_NAME = 0, UNION_SEGBASE = 8, UNION_TABLE_WORDS = 16, UNION_TABLE = 24, UNION_SIZE = 32 };
enum { FORMAT_DYNAMIC, FORMAT_TABLE, FORMAT_REMOTE_TABLE, FORMAT_ARM_EXIDX, FORMAT_IP_OFFSET };
enum { TABLE_ENTRY_FDE = 4 };

static void find_roots(struct mf_registry *registry, struct mf_module *module)
{
	// The list itself is a hidden symbol, and a static link leaves out the function that gives its address.
	uint64_t list = mf_module_symbol(module, "_U_dyn_info_list").start;
	uint64_t getter = list ? 0 : mf_module_symbol(module, "_U_dyn_info_list_addr").start;
	mf_registry_add_root(registry, module,
			     getter ? mf_getter_operand(registry->modules->target, getter, MF_RETURNS_ADDRESS) : list);
}

static void walk(struct mf_registry *registry, uint64_t root)
{
	mf_registry_visit_list(registry, root + LIST_FIRST, NODE_NEXT);
}

static void load_name(struct mf_registration *registration, struct mf_snapshot *memory, uint64_t address)
{
	char name[MF_MAX_JIT_NAME];
	size_t length = 0;
	while (length < sizeof name - 1 && mf_snapshot_read(memory, address + length, &name[length], 1) && name[length])
		length++;
	if (length &&
	    mf_registration_read(registration, memory, (struct mf_span){ address, address + length + 1 }, NULL))
		registration->name = mf_strndup(name, length);
}

static void load_table(struct mf_registration *registration, struct mf_snapshot *memory, const unsigned char *info)
{
	uint64_t table = mf_load_word(info + UNION_TABLE);
	uint64_t count = MF_MIN(mf_load_word(info + UNION_TABLE_WORDS), MF_MAX_REGISTRATIONS);
	registration->is_too_large |= count < mf_load_word(info + UNION_TABLE_WORDS);
	unsigned char *entries =
		mf_registration_copy(registration, memory->target, (struct mf_span){ table, table + count * MF_WORD });
	struct mf_fde_list fdes = { 0 };
	for (size_t i = 0; entries && i < count; i++) {
		int64_t offset = mf_load_int32(entries + i * MF_WORD + TABLE_ENTRY_FDE);
		if (!mf_vec_push(&fdes.addresses, mf_load_word(info + UNION_SEGBASE) + (uint64_t)offset))
			break;
	}
	mf_registration_load_fdes(registration, memory, &fdes);
	free(entries);
}

// Read with the new layout, an old node has its name for a load offset, and its table's address for the length.
static size_t union_offset(struct mf_snapshot *memory, uint64_t node, int32_t format)
{
	if (format == FORMAT_DYNAMIC)
		return mf_snapshot_word_or_zero(memory, node + OLD_UNION) ? OLD_UNION : UNION;
	return mf_snapshot_word_or_zero(memory, node + UNION + UNION_TABLE_WORDS) > MF_MAX_REGISTRATIONS ? OLD_UNION :
													   UNION;
}

static void load(struct mf_registration *registration, struct mf_snapshot *memory)
{
	uint64_t address = registration->node;
	int32_t format = (int32_t)mf_snapshot_word_or_zero(memory, address + NODE_FORMAT);
	size_t info = union_offset(memory, address, format);
	unsigned char node[NODE_SIZE];
	if (!mf_registration_read(registration, memory,
				  (struct mf_span){ address + NODE_START, address + info + UNION_SIZE },
				  node + NODE_START))
		return;
	struct mf_span code = { mf_load_word(node + NODE_START), mf_load_word(node + NODE_END) };
	if (!mf_vec_push(&registration->spans, code))
		return;
	load_name(registration, memory, mf_load_word(node + info + UNION_NAME));
	// FORMAT_DYNAMIC describes frames in a language of its own, which libunwind implements only for IA-64.
	if (format == FORMAT_TABLE || format == FORMAT_REMOTE_TABLE || format == FORMAT_IP_OFFSET)
		load_table(registration, memory, node + info);
}

const struct mf_registry_kind mf_libunwind_list_kind = { .find_roots = find_roots, .walk = walk, .load = load };
