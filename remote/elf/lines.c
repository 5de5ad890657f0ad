#include "elf/lines.h"

#include "base/util.h"

#include <dwarf.h>

#define MAX_DIE_DEPTH 128

static void add_ranges(struct mf_die_index *index, Dwarf_Die *die)
{
	Dwarf_Addr base;
	struct mf_die_span item = { .die = *die };
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &item.span.start, &item.span.end)) > 0;) {
		// Code that the linker dropped starts at 0.
		if (item.span.start && item.span.start < item.span.end && !mf_vec_push(&index->spans, item))
			return;
	}
}

// libdw hands out the last string of a table even if it has no end.
static void end_strings(Dwarf *dwarf)
{
	static const char *const tables[] = { ".debug_str", ".debug_line_str" };
	const struct mf_image image = { .elf = dwarf_getelf(dwarf) };
	MF_EACH_IN(name, tables) {
		GElf_Shdr header;
		Elf_Data *data = mf_image_section_data(&image, *name, &header);
		if (data && data->d_size)
			((char *)data->d_buf)[data->d_size - 1] = '\0';
	}
}

// .debug_aranges would do this for us, but clang does not write it.
void mf_lines_init(struct mf_lines *lines, Dwarf *dwarf)
{
	*lines = (struct mf_lines){ .dwarf = dwarf };
	end_strings(dwarf);
	Dwarf_Die die;
	uint8_t type;
	for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;)
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			add_ranges(&lines->units, &die);
	mf_span_sort(&lines->units.spans);
}

static void free_index(void *value)
{
	struct mf_die_index *index = value;
	mf_vec_free(&index->spans);
	free(index);
}

void mf_lines_free(struct mf_lines *lines)
{
	mf_map_free(&lines->functions_by_unit, free_index);
	mf_vec_free(&lines->units.spans);
	dwarf_end(lines->dwarf);
}

// Functions also sit in namespaces, classes and other functions, so the whole tree is walked.
static void index_functions(struct mf_die_index *index, Dwarf_Die *unit)
{
	Dwarf_Die path[MAX_DIE_DEPTH];
	int depth = dwarf_child(unit, &path[0]) == 0 ? 0 : -1;
	while (depth >= 0) {
		int tag = dwarf_tag(&path[depth]);
		if (tag == DW_TAG_subprogram)
			add_ranges(index, &path[depth]);
		if (tag != DW_TAG_inlined_subroutine && depth + 1 < MAX_DIE_DEPTH &&
		    dwarf_child(&path[depth], &path[depth + 1]) == 0) {
			depth++;
			continue;
		}
		while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]) != 0)
			depth--;
	}
	mf_span_sort(&index->spans);
}

static Dwarf_Die *find_function(struct mf_lines *lines, Dwarf_Die *unit, uint64_t address)
{
	struct mf_die_index *index = mf_map_get(&lines->functions_by_unit, dwarf_dieoffset(unit));
	if (!index) {
		index = calloc(1, sizeof *index);
		if (!index || !mf_map_put(&lines->functions_by_unit, dwarf_dieoffset(unit), index)) {
			free(index);
			return NULL;
		}
		index_functions(index, unit);
	}
	struct mf_die_span *found = mf_span_find(&index->spans, address);
	return found ? &found->die : NULL;
}

// Moves `scope` to the inlined call inside it that holds `address`.
static bool enter_inlined_call(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die child;
	int status = dwarf_child(scope, &child);
	while (status == 0) {
		int tag = dwarf_tag(&child);
		if (tag == DW_TAG_subprogram || dwarf_haspc(&child, address) != 1) {
			status = dwarf_siblingof(&child, &child);
		} else if (tag == DW_TAG_inlined_subroutine) {
			*scope = child;
			return true;
		} else {
			status = dwarf_child(&child, &child);
		}
	}
	return false;
}

static const char *function_name(Dwarf_Die *die)
{
	// A mangled name has the namespace and class. In C, a linkage name is only an internal alias.
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
	if (name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R'))
		return name;
	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_name, &attribute));
}

static void read_call_site(Dwarf_Die *unit, Dwarf_Die *call, struct mf_source_place *ret)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;
	Dwarf_Files *files;
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) == 0)
		ret->line = (int)number;
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) == 0 &&
	    dwarf_getsrcfiles(unit, &files, NULL) == 0)
		ret->file = dwarf_filesrc(files, number, NULL, NULL);
}

size_t mf_lines_find(struct mf_lines *lines, uint64_t address, struct mf_source_place ret[MF_MAX_INLINE_DEPTH])
{
	struct mf_die_span *unit = mf_span_find(&lines->units.spans, address);
	if (!unit)
		return 0;
	ret[0] = (struct mf_source_place){ 0 };
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	if (row && dwarf_lineno(row, &ret[0].line) == 0)
		ret[0].file = dwarf_linesrc(row, NULL, NULL);
	Dwarf_Die *function = find_function(lines, &unit->die, address);
	if (!function)
		return 1;

	Dwarf_Die scopes[MF_MAX_INLINE_DEPTH]; // outermost first
	size_t count = 0;
	Dwarf_Die scope = *function;
	do
		scopes[count++] = scope;
	while (count < MF_MAX_INLINE_DEPTH && enter_inlined_call(&scope, address));

	for (size_t i = 0; i < count; i++) {
		if (i > 0) {
			ret[i] = (struct mf_source_place){ 0 };
			read_call_site(&unit->die, &scopes[count - i], &ret[i]);
		}
		ret[i].function = function_name(&scopes[count - 1 - i]);
	}
	return count;
}
