#include "unwind/stub_shapes.h"

bool mf_stub_is_at(const struct mf_code_excerpt *code, const struct mf_stub_instruction *stub, uint64_t address)
{
	for (; stub->pattern; address += mf_pattern_length(stub->pattern), stub++)
		if (!mf_code_matches(code, address, stub->pattern))
			return false;
	return true;
}

const struct mf_stub_instruction *mf_find_in_stub(const struct mf_code_excerpt *code,
						  const struct mf_stub_instruction *stub, uint64_t pc)
{
	for (const struct mf_stub_instruction *at = stub; at->pattern; pc -= mf_pattern_length(at->pattern), at++)
		if (mf_stub_is_at(code, stub, pc))
			return at;
	return NULL;
}

struct mf_span mf_find_plt(struct mf_modules *modules, uint64_t pc)
{
	static const char *const sections[] = { ".plt", ".plt.got", ".plt.sec", ".iplt" };
	struct mf_module *module = mf_modules_find(modules, pc);
	for (size_t i = 0; module && mf_module_load(module) && i < MF_COUNT(sections); i++) {
		GElf_Shdr header;
		if (mf_image_section(&module->file->image, sections[i], &header) &&
		    pc - module->bias - header.sh_addr < header.sh_size)
			return (struct mf_span){ module->bias + header.sh_addr,
						 module->bias + header.sh_addr + header.sh_size };
	}
	return (struct mf_span){ 0 };
}
