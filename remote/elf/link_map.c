#include "elf/link_map.h"

#include <link.h>

// 0 if the word cannot be read.
static uint64_t read_word(struct mf_target *target, uint64_t address)
{
	uint64_t word;
	return mf_target_read(target, address, &word, sizeof word) ? word : 0;
}

// The program's own entry, or 0.
static uint64_t find_first_entry(struct mf_target *target, struct mf_module *linker)
{
	uint64_t list = mf_module_symbol(linker, "_r_debug").start;
	// musl exports only a pointer to it.
	if (!list)
		list = read_word(target, mf_module_symbol(linker, "_dl_debug_addr").start);
	return list ? read_word(target, list + offsetof(struct r_debug, r_map)) : 0;
}

uint64_t mf_find_programs_dynamic(struct mf_target *target, struct mf_module *linker)
{
	uint64_t first = find_first_entry(target, linker);
	return first ? read_word(target, first + offsetof(struct link_map, l_ld)) : 0;
}

bool mf_is_loaded_before(struct mf_modules *modules, struct mf_module *module, struct mf_module *other)
{
	const struct mf_module *executable = mf_modules_main(modules);
	if (executable && (module->file == executable->file || other->file == executable->file))
		return other->file != executable->file;
	if (!mf_module_load(module) || !mf_module_load(other))
		return false;
	struct mf_target *target = modules->target;
	uint64_t entry = 0;
	MF_EACH(mapped, &modules->mapped)
		if (!entry && mf_file_is_dynamic_linker(mapped->module->file))
			entry = find_first_entry(target, mapped->module);
	// Each entry has a mapping of its own, which bounds a damaged list.
	for (size_t left = target->mappings.list.count; entry && left; left--) {
		uint64_t bias = read_word(target, entry + offsetof(struct link_map, l_addr));
		if (bias == module->bias || bias == other->bias)
			return bias != other->bias;
		entry = read_word(target, entry + offsetof(struct link_map, l_next));
	}
	return false;
}
