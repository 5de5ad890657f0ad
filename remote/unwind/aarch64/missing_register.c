// A leaf keeps its return address in x30, and since glibc 2.41 most threads wait in one. But if the C library does not
// export the leaf, only the library's own calls lead there, and those can be listed. Where there are several, each
// puts the next return address in another place, and only the true one finds a call of its own function there.
#include "unwind/missing_register.h"

#include "elf/static_data.h"
#include "target/aarch64/code.h"
#include "unwind/calls.h"

#define MAX_CALLS 32
// The leaf, and the functions that end with a jump to it.
#define MAX_ENTRIES 8
#define CHUNK_SIZE (64 * MF_KIB)
// Keeps a file's notes on leaves apart from its rules.
#define NOTE_ON_LEAF (UINT64_C(1) << 63)

// In the file's own addresses.
struct calls {
	size_t count; // 0 if they cannot all be listed
	uint64_t return_addresses[MAX_CALLS];
};

struct search {
	struct mf_file *file;
	struct calls calls;
	struct mf_span entries[MAX_ENTRIES];
	size_t entry_count;
};

static bool is_exported(const struct mf_file *file, struct mf_span function)
{
	GElf_Shdr header;
	const Elf_Data *symbols = mf_image_section_data(&file->image, ".dynsym", &header);
	for (size_t i = 0; symbols && i < symbols->d_size / sizeof(Elf64_Sym); i++)
		if (mf_span_holds(function, ((const Elf64_Sym *)symbols->d_buf)[i].st_value))
			return true;
	return !symbols;
}

// These give false if the calls cannot all be listed.
static bool add_entry(struct search *search, uint64_t address)
{
	for (size_t i = 0; i < search->entry_count; i++)
		if (mf_span_holds(search->entries[i], address))
			return true;
	const struct mf_fde *fde = mf_file_find_fde(search->file, address, NULL);
	if (!fde || search->entry_count == MAX_ENTRIES || is_exported(search->file, fde->span))
		return false;
	search->entries[search->entry_count++] = fde->span;
	return true;
}

// A dump waits for this search of a megabyte, so it decodes no more than it must.
static bool search_chunk(struct search *search, uint64_t entry, uint64_t start, const uint32_t *code, size_t count)
{
	const uint32_t call_bit = 0x80000000;
	const uint32_t jump = 0x14000000;
	const uint32_t offset_bits = 0x03ffffff;
	for (size_t i = 0; i < count; i++) {
		uint64_t address = start + i * MF_INSTRUCTION_SIZE;
		if ((code[i] & ~call_bit) != (jump | ((entry - address) / MF_INSTRUCTION_SIZE & offset_bits)))
			continue;
		if (code[i] & call_bit ? search->calls.count == MAX_CALLS : !add_entry(search, address))
			return false;
		if (code[i] & call_bit)
			search->calls.return_addresses[search->calls.count++] = address + MF_INSTRUCTION_SIZE;
	}
	return true;
}

static bool search_code(struct search *search, uint64_t entry, struct mf_module *module, uint32_t *buffer)
{
	struct mf_span code = module->mapping.span;
	for (uint64_t at = code.start; at < code.end; at += CHUNK_SIZE) {
		size_t size = MF_MIN(CHUNK_SIZE, code.end - at);
		size = mf_image_read(&module->file->image, at - module->bias, buffer, size);
		if (!search_chunk(search, entry, at - module->bias, buffer, size / MF_INSTRUCTION_SIZE))
			return false;
	}
	return true;
}

static const struct calls *calls_of(struct mf_module *module, uint64_t address)
{
	const struct calls *known = mf_file_note(module->file, address | NOTE_ON_LEAF);
	if (known)
		return known;
	struct search search = { .file = module->file };
	uint32_t *buffer = mf_malloc(CHUNK_SIZE);
	if (!buffer)
		return NULL;
	bool is_whole = add_entry(&search, address);
	for (size_t i = 0; is_whole && i < search.entry_count; i++)
		is_whole = search_code(&search, search.entries[i].start, module, buffer);
	free(buffer);
	if (!is_whole)
		search.calls.count = 0;
	return mf_file_add_note(module->file, address | NOTE_ON_LEAF, &search.calls, sizeof search.calls);
}

// `registers` are those that the leaf would return with.
static bool is_refuted(struct mf_walk *walk, struct mf_module *module, struct mf_registers registers)
{
	uint64_t address = registers.value[MF_PC] - 1;
	const struct mf_rule *rule = mf_walker_rule(walk->walker, address);
	return mf_has_plain_frame(rule) && mf_rule_apply_through(rule, walk->stack, &registers) == MF_UNWIND_OK &&
	       !mf_call_may_lead_to(walk->walker, registers.value[MF_PC], mf_module_function_span(module, address));
}

static uint64_t choose_call(struct mf_walk *walk, struct mf_module *module, const struct calls *calls,
			    const struct mf_rule *leaf)
{
	size_t misses_before = walk->snapshot ? walk->snapshot->miss_count : 0;
	size_t left = 0;
	uint64_t chosen = 0;
	for (size_t i = 0; i < calls->count && left <= 1; i++) {
		uint64_t return_address = calls->return_addresses[i] + module->bias;
		struct mf_registers caller = walk->registers;
		mf_register_set(&caller, MF_X30, return_address);
		if (calls->count > 1 && mf_rule_apply_through(leaf, walk->stack, &caller) == MF_UNWIND_OK &&
		    is_refuted(walk, module, caller))
			continue;
		chosen = return_address;
		left++;
	}
	if (walk->snapshot)
		mf_snapshot_forget_misses(walk->snapshot, misses_before);
	return left == 1 ? chosen : 0;
}

// Other leaves, such as the forms of memcpy, are also reached through pointers.
static bool is_at_system_call(struct mf_snapshot *code, uint64_t pc)
{
	uint32_t around[2];
	return mf_snapshot_read(code, pc - MF_INSTRUCTION_SIZE, around, sizeof around) &&
	       (around[0] == MF_SVC || around[1] == MF_SVC);
}

// No thread is held while a register is missing, so this may learn even in a walk that otherwise may not.
bool mf_find_missing_register(struct mf_walk *walk, const struct mf_native_frame *frame)
{
	static const char *const c_libraries[] = { "libc.so.*", "libc-[0-9]*", NULL };
	struct mf_module *module = mf_modules_find(walk->walker->modules, frame->pc);
	if (!frame->interrupted || mf_register_known(&walk->registers, MF_X30) || !module ||
	    !mf_matches_any(module->file->name, c_libraries) || !is_at_system_call(&walk->walker->code, frame->pc))
		return false;
	const struct mf_rule *rule = mf_walker_rule(walk->walker, frame->pc);
	bool is_leaf = mf_has_plain_frame(rule) && rule->changed[0].base == MF_X30;
	const struct calls *calls = is_leaf ? calls_of(module, frame->pc - module->bias) : NULL;
	uint64_t return_address = calls ? choose_call(walk, module, calls, rule) : 0;
	if (return_address)
		mf_register_set(&walk->registers, MF_X30, return_address);
	return return_address != 0;
}
