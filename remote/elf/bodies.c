#include "elf/bodies.h"

#include "base/util.h"
#include "elf/line_table.h"

#include <dwarf.h>

#define MAX_DIE_DEPTH 128
#define MAX_PARTS 64 // of one function, among which its entry is sought
// Rows of the line table that are searched for a prologue's end.
#define MAX_PROLOGUE_ROWS 16

struct unit {
	struct mf_line_table *table;
	const char *directory;
	struct mf_map verdicts; // on its files, by number
};

struct search {
	struct mf_lines *lines;
	const struct mf_body_filter *filter;
	struct mf_map units; // by libdw's handle
	mf_bodies *found;
};

// The nearest function with code around a DIE.
struct scope {
	uint64_t function;
	bool is_open; // it is not wanted, so the calls that were inlined into it count
};

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute)) ?: "";
}

static void free_unit(void *value)
{
	struct unit *unit = value;
	mf_line_table_free(unit->table);
	mf_map_free(&unit->verdicts, NULL);
	free(unit);
}

static struct unit *read_unit(struct search *search, Dwarf_CU *handle)
{
	Dwarf_Die die;
	struct unit *unit = mf_map_get(&search->units, (uintptr_t)handle);
	if (unit || !dwarf_cu_die(handle, &die, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    !(unit = mf_calloc(1, sizeof *unit)))
		return unit;
	unit->table = mf_lines_read_table(search->lines, &die);
	if (!unit->table || !mf_map_put(&search->units, (uintptr_t)handle, unit)) {
		free_unit(unit);
		return NULL;
	}
	unit->directory = text_of(&die, DW_AT_comp_dir);
	return unit;
}

static bool wants_file(struct search *search, Dwarf_CU *handle, uint64_t number)
{
	static bool verdicts[] = { false, true }; // a map holds only pointers
	struct unit *unit = read_unit(search, handle);
	if (!unit)
		return false;
	bool *verdict = mf_map_get(&unit->verdicts, number);
	if (!verdict) {
		const char *file = mf_line_table_file(unit->table, number);
		verdict = &verdicts[file && search->filter->wants_file(unit->directory, file)];
		mf_map_put(&unit->verdicts, number, verdict);
	}
	return *verdict;
}

// The part that is entered comes first, and cold parts after it. Empty if the DIE has no code.
static struct mf_span entered_part(Dwarf_Die *die, uint64_t code_start)
{
	Dwarf_Addr base;
	Dwarf_Addr entry = 0;
	dwarf_entrypc(die, &entry);
	struct mf_span span;
	struct mf_span first = { 0 };
	ptrdiff_t at = 0;
	for (int i = 0; i < MAX_PARTS && (at = dwarf_ranges(die, at, &base, &span.start, &span.end)) > 0; i++) {
		if (span.start < code_start || span.start >= span.end)
			continue;
		if (mf_span_holds(span, entry))
			return (struct mf_span){ entry, span.end };
		if (!first.start)
			first = span;
	}
	return first;
}

// Goes by where the function was declared. GCC does not record that for a lambda, so then the lines at its start
// decide.
static bool is_wanted(struct search *search, Dwarf_Die *die, const struct unit *unit, uint64_t start)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;
	bool is_in_wanted_file = false;
	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &number) == 0) {
		is_in_wanted_file = wants_file(search, attribute.cu, number);
	} else {
		struct mf_line_row rows[MAX_PROLOGUE_ROWS];
		size_t count =
			mf_line_table_list(unit->table, (struct mf_span){ start, start + 1 }, rows, MF_COUNT(rows));
		for (size_t i = 0; i < count; i++)
			is_in_wanted_file |= wants_file(search, die->cu, rows[i].file);
	}
	return is_in_wanted_file && search->filter->wants_name(text_of(die, DW_AT_name));
}

// GCC lists its options, of which the last -O counts.
static bool is_optimised_by_gcc(Dwarf_Die *unit)
{
	const char *producer = text_of(unit, DW_AT_producer);
	bool is_optimised = false;
	for (const char *option = producer; (option = strstr(option, " -O")); option++)
		is_optimised = !mf_starts_with(option, " -O0");
	return is_optimised && mf_starts_with(producer, "GNU ");
}

// As in GDB: where the compiler has marked the prologue's end, or else at the second row. 0 if there are no lines.
static uint64_t skip_prologue(const struct unit *unit, struct mf_span code, bool is_valid_at_start)
{
	struct mf_line_row rows[MAX_PROLOGUE_ROWS];
	size_t count = mf_line_table_list(unit->table, code, rows, MF_COUNT(rows));
	if (!count)
		return 0;
	if (is_valid_at_start)
		return code.start;
	for (size_t i = 0; i < count; i++)
		if (rows[i].ends_prologue)
			return rows[i].address;
	return count > 1 ? rows[1].address : code.start;
}

// Gives the scope of the DIE's children.
static struct scope visit(struct search *search, Dwarf_Die *die, const struct unit *unit, bool is_optimised,
			  struct scope outer)
{
	int tag = dwarf_tag(die);
	bool is_inlined = tag == DW_TAG_inlined_subroutine;
	if (is_inlined ? !outer.is_open : tag != DW_TAG_subprogram)
		return outer;
	struct mf_span code = entered_part(die, search->lines->code_start);
	if (!code.start)
		return outer;
	struct scope inner = { is_inlined ? outer.function : code.start, !is_wanted(search, die, unit, code.start) };
	if (!inner.is_open) {
		struct mf_body body = { is_inlined ? code.start : skip_prologue(unit, code, is_optimised),
					inner.function };
		if (body.address)
			(void)mf_vec_push(search->found, body);
	}
	return inner;
}

// Functions also sit in namespaces, classes and other functions, so the whole tree is walked.
static void search_unit(struct search *search, Dwarf_Die *root)
{
	const struct unit *unit = read_unit(search, root->cu);
	if (!unit)
		return;
	bool is_optimised = is_optimised_by_gcc(root);
	Dwarf_Die path[MAX_DIE_DEPTH];
	struct scope scopes[MAX_DIE_DEPTH] = { 0 };
	int depth = dwarf_child(root, &path[0]) == 0 ? 0 : -1;
	while (depth >= 0) {
		struct scope inner = visit(search, &path[depth], unit, is_optimised, scopes[depth]);
		if (depth + 1 < MAX_DIE_DEPTH && dwarf_child(&path[depth], &path[depth + 1]) == 0) {
			scopes[++depth] = inner;
			continue;
		}
		while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]) != 0)
			depth--;
	}
}

void mf_list_bodies(struct mf_lines *lines, const struct mf_body_filter *filter, mf_bodies *ret)
{
	struct search search = { lines, filter, .found = ret };
	struct mf_map searched = { 0 }; // a unit is listed once for each of its ranges
	uint64_t failures = mf_allocation_failures();
	MF_EACH(range, &lines->units.spans) {
		uintptr_t key = (uintptr_t)range->die.cu;
		if (mf_allocation_failures() == failures && !mf_map_get(&searched, key) &&
		    mf_map_put(&searched, key, range))
			search_unit(&search, &range->die);
	}
	mf_map_free(&searched, NULL);
	mf_map_free(&search.units, free_unit);
}
