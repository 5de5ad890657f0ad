// Damaged debug information that libdw passes on.
#include "elf/lines.h"
#include "unit.h"

#define SECTION_NAMES "\0.debug_info\0.debug_str"
enum { INFO = 1, STRINGS, NAMES, SECTIONS };

struct object {
	Elf64_Ehdr header;
	Elf64_Shdr sections[SECTIONS];
	char names[sizeof SECTION_NAMES], info[1], strings[sizeof "total"], after[sizeof "beyond"];
};

#define SECTION(name, type, member) \
	{ \
		name, type, .sh_offset = offsetof(struct object, member), \
			    .sh_size = sizeof((struct object *)0)->member \
	}

static void the_last_string_ends_in_its_table(void **state)
{
	struct object object = {
		{ { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		  .e_shoff = offsetof(struct object, sections),
		  .e_shnum = SECTIONS,
		  .e_shstrndx = NAMES },
		{ [INFO] = SECTION(1, SHT_PROGBITS, info),
		  [STRINGS] = SECTION(1 + sizeof ".debug_info", SHT_PROGBITS, strings),
		  [NAMES] = SECTION(0, SHT_STRTAB, names) },
		SECTION_NAMES,
		.strings = { 't', 'o', 't', 'a', 'l', '!' },
		.after = "beyond",
	};
	elf_version(EV_CURRENT);
	Elf *elf = elf_memory((char *)&object, sizeof object);
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	assert_non_null(dwarf);
	struct mf_lines lines;
	mf_lines_init(&lines, dwarf);
	assert_string_equal(dwarf_getstring(dwarf, 0, NULL), "total");
	mf_lines_free(&lines);
	elf_end(elf);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(the_last_string_ends_in_its_table) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
