#include "elf/lines.h"

#include "base/util.h"
#include "elf/line_table.h"

#include <dwarf.h>

#define MAX_DIE_DEPTH 128
// What libdw may allocate in one call, beyond the sections themselves. It grows with the debug information.
#define LEAST_ROOM (256 * MF_KIB)
#define MOST_ROOM (16 * MF_MIB)
#define ROOM_FOR_EACH_BYTE 2
// In a unit that has been read, libdw has little left to allocate.
#define ROOM_FOR_A_LOOK_UP (64 * MF_KIB)

struct unit {
	struct mf_die_index functions;
	struct mf_line_table *lines;
};

// libdw exits or crashes if one of its own allocations fails, so we call it only with room to spare.
static bool has_room(size_t size)
{
	void *room = mf_malloc(size);
	bool is_there = room != NULL;
	free(room);
	return is_there;
}

// Once libdw has unpacked the sections.
static size_t room_needed(const struct mf_image *image)
{
	GElf_Shdr header;
	if (!mf_image_section(image, ".debug_info", &header))
		return MOST_ROOM; // it has another name, and so an unknown size
	return MF_MIN(LEAST_ROOM + ROOM_FOR_EACH_BYTE * MF_MIN(header.sh_size, MOST_ROOM), MOST_ROOM);
}

Dwarf *mf_dwarf_open(const struct mf_image *image)
{
	if (!image->elf || !has_room(LEAST_ROOM))
		return NULL;
	errno = 0;
	Dwarf *dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	// libdw does without a section that it could not unpack, and only errno tells.
	mf_add_allocation_failures(errno == ENOMEM);
	if (dwarf && has_room(room_needed(image)))
		return dwarf;
	dwarf_end(dwarf);
	return NULL;
}

static void add_ranges(struct mf_die_index *index, Dwarf_Die *die, uint64_t code_start)
{
	Dwarf_Addr base;
	struct mf_die_span item = { .die = *die };
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &item.span.start, &item.span.end)) > 0;) {
		if (item.span.start >= code_start && item.span.start < item.span.end &&
		    !mf_vec_push(&index->spans, item))
			return;
	}
}

// libdw hands out the last string of a table even if the string lacks its NUL.
static void end_strings(const struct mf_image *image)
{
	static const char *const tables[] = { ".debug_str", ".debug_line_str" };
	MF_EACH_IN(name, tables) {
		GElf_Shdr header;
		Elf_Data *data = mf_image_section_data(image, *name, &header);
		if (data && data->d_size)
			((char *)data->d_buf)[data->d_size - 1] = '\0';
	}
}

// .debug_aranges would give the units' ranges, but clang does not write that section.
void mf_lines_init(struct mf_lines *lines, Dwarf *dwarf)
{
	const struct mf_image image = { .elf = dwarf_getelf(dwarf) };
	*lines = (struct mf_lines){ .dwarf = dwarf,
				    .code_start = mf_image_code_start(&image) ?: 1,
				    .room = room_needed(&image) };
	end_strings(&image);
	Dwarf_Die die;
	uint8_t type;
	for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;)
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			add_ranges(&lines->units, &die, lines->code_start);
	mf_span_sort(&lines->units.spans);
}

static void free_unit(void *value)
{
	struct unit *unit = value;
	mf_vec_free(&unit->functions.spans);
	mf_line_table_free(unit->lines);
	free(unit);
}

void mf_lines_free(struct mf_lines *lines)
{
	mf_map_free(&lines->read_units, free_unit);
	mf_vec_free(&lines->units.spans);
	dwarf_end(lines->dwarf);
}

// Functions also sit in namespaces, classes and other functions, so the whole tree is walked.
static void index_functions(struct mf_die_index *index, Dwarf_Die *unit, uint64_t code_start)
{
	Dwarf_Die path[MAX_DIE_DEPTH];
	int depth = dwarf_child(unit, &path[0]) == 0 ? 0 : -1;
	while (depth >= 0) {
		int tag = dwarf_tag(&path[depth]);
		if (tag == DW_TAG_subprogram)
			add_ranges(index, &path[depth], code_start);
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

static Elf_Data *line_section(Dwarf *dwarf)
{
	const struct mf_image image = { .elf = dwarf_getelf(dwarf) };
	GElf_Shdr header;
	// libdw has already unpacked a section that was compressed in the old GNU way, but the name stays .zdebug_line.
	return mf_image_section_data(&image, ".debug_line", &header) ?:
		       mf_image_section_data(&image, ".zdebug_line", &header);
}

struct mf_line_table *mf_lines_read_table(const struct mf_lines *lines, Dwarf_Die *unit)
{
	return has_room(lines->room) ? mf_line_table_read(unit, line_section(lines->dwarf), lines->code_start) : NULL;
}

static const struct unit *read_unit(struct mf_lines *lines, Dwarf_Die *die)
{
	struct unit *unit = mf_map_get(&lines->read_units, dwarf_dieoffset(die));
	if (unit || !(unit = mf_calloc(1, sizeof *unit)))
		return unit;
	unit->lines = mf_lines_read_table(lines, die);
	if (!unit->lines || !mf_map_put(&lines->read_units, dwarf_dieoffset(die), unit)) {
		free_unit(unit);
		return NULL;
	}
	index_functions(&unit->functions, die, lines->code_start);
	return unit;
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

static void read_call_site(const struct unit *unit, Dwarf_Die *call, struct mf_source_place *ret)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) == 0)
		ret->line = (int)number;
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) == 0)
		ret->file = mf_line_table_file(unit->lines, number);
}

size_t mf_lines_find(struct mf_lines *lines, uint64_t address, struct mf_source_place ret[MF_MAX_INLINE_DEPTH])
{
	struct mf_die_span *entry = mf_span_find(&lines->units.spans, address);
	const struct unit *unit = entry && has_room(ROOM_FOR_A_LOOK_UP) ? read_unit(lines, &entry->die) : NULL;
	if (!unit)
		return 0;
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(&entry->die, DW_AT_comp_dir, &attribute));
	ret[0] = (struct mf_source_place){ .directory = directory };
	mf_line_table_find(unit->lines, address, &ret[0].file, &ret[0].line);
	const struct mf_die_span *function = mf_span_find(&unit->functions.spans, address);
	if (!function)
		return 1;

	Dwarf_Die scopes[MF_MAX_INLINE_DEPTH]; // outermost first
	size_t count = 0;
	Dwarf_Die scope = function->die;
	do
		scopes[count++] = scope;
	while (count < MF_MAX_INLINE_DEPTH && enter_inlined_call(&scope, address));

	for (size_t i = 0; i < count; i++) {
		if (i > 0) {
			ret[i] = (struct mf_source_place){ .directory = ret[0].directory };
			read_call_site(unit, &scopes[count - i], &ret[i]);
		}
		ret[i].function = function_name(&scopes[count - 1 - i]);
	}
	return count;
}
