// libdw expands a whole table at 136 bytes a row, which is 100 MB for an interpreter built with LTO. So libdw reads
// only the file names, and we run the line program ourselves, from the nearest of a few bookmarks.
#include "elf/line_table.h"

#include "base/cursor.h"
#include "base/span.h"
#include "base/util.h"

#include <dwarf.h>
#include <limits.h>

#define ROWS_FOR_EACH_STRETCH 64
#define FIRST_VERSION 2
#define VERSION_WITH_OPERATION_COUNT 4
#define VERSION_WITH_ADDRESS_SIZE 5
#define EXTENDED_OPCODE 0
#define LAST_OPCODE UINT8_MAX

struct header {
	size_t length_position, length_size; // the length counts from the end of its own field
	uint8_t address_step, line_range, opcode_base;
	int8_t line_base;
	const unsigned char *operand_counts; // from opcode 1
	struct mf_cursor program;
	uint64_t code_start;
};

struct row {
	uint64_t address, file, line;
	bool ends_sequence, ends_prologue;
	bool is_dropped; // the row's code was left out by the linker
};

struct stretch {
	struct mf_span span;
	struct row first;
	size_t position; // in the line program, after the row `first`
	bool starts_sequence;
};

struct mf_line_table {
	struct header header;
	Dwarf_Files *files;
	MF_VEC(struct stretch) stretches; // by address
};

static const struct row initial_row = { .file = 1, .line = 1 };

// Where the next `length` bytes end. The cursor fails if it has fewer.
static size_t end_of(struct mf_cursor *cursor, uint64_t length)
{
	cursor->failed |= length > cursor->size - cursor->position;
	return cursor->failed ? cursor->position : cursor->position + length;
}

static bool read_header(struct mf_cursor cursor, struct header *ret)
{
	ret->length_size = sizeof(uint32_t);
	uint64_t length = mf_cursor_unsigned(&cursor, ret->length_size);
	if (length == DWARF3_LENGTH_64_BIT) {
		ret->length_size = sizeof(uint64_t);
		length = mf_cursor_unsigned(&cursor, ret->length_size);
	}
	ret->length_position = cursor.position - ret->length_size;
	cursor.size = end_of(&cursor, length);
	uint64_t version = mf_cursor_unsigned(&cursor, sizeof(uint16_t));
	if (version >= VERSION_WITH_ADDRESS_SIZE)
		mf_cursor_unsigned(&cursor, sizeof(uint16_t)); // the sizes of an address and of a segment
	ret->program = cursor;
	cursor.size = ret->program.position = end_of(&cursor, mf_cursor_unsigned(&cursor, ret->length_size));
	ret->address_step = mf_cursor_byte(&cursor);
	if (version >= VERSION_WITH_OPERATION_COUNT)
		mf_cursor_byte(&cursor);
	mf_cursor_byte(&cursor); // whether rows start out as statements
	ret->line_base = (int8_t)mf_cursor_byte(&cursor);
	ret->line_range = mf_cursor_byte(&cursor);
	ret->opcode_base = mf_cursor_byte(&cursor);
	ret->operand_counts = cursor.data + cursor.position;
	end_of(&cursor, ret->opcode_base - UINT64_C(1));
	return !cursor.failed && ret->line_range && version >= FIRST_VERSION && version <= VERSION_WITH_ADDRESS_SIZE;
}

// While libdw reads the file names, the table's length is patched to end with the header, so that no rows are expanded.
static Dwarf_Files *read_files(Dwarf_Die *unit, Elf_Data *section, const struct header *header)
{
	unsigned char *field = (unsigned char *)section->d_buf + header->length_position;
	uint64_t whole;
	uint64_t cut = header->program.position - header->length_position - header->length_size;
	memcpy(&whole, field, header->length_size);
	memcpy(field, &cut, header->length_size);
	Dwarf_Files *files;
	bool is_read = dwarf_getsrcfiles(unit, &files, NULL) == 0;
	memcpy(field, &whole, header->length_size);
	return is_read ? files : NULL;
}

static void run_extended_opcode(const struct header *header, struct mf_cursor *program, struct row *row)
{
	size_t end = end_of(program, mf_cursor_leb128(program));
	uint8_t opcode = end > program->position ? mf_cursor_byte(program) : 0;
	row->ends_sequence = opcode == DW_LNE_end_sequence;
	if (opcode == DW_LNE_set_address) {
		row->address = mf_cursor_unsigned(program, MF_MIN(end - program->position, MF_WORD));
		row->is_dropped |= row->address < header->code_start || row->address == UINT64_MAX;
	}
	program->position = end;
}

static uint64_t address_advance(const struct header *header, uint8_t special_opcode)
{
	return (uint64_t)(special_opcode - header->opcode_base) / header->line_range * header->address_step;
}

// True if the opcode makes a row.
static bool run_opcode(const struct header *header, struct mf_cursor *program, struct row *row)
{
	uint8_t opcode = mf_cursor_byte(program);
	if (opcode >= header->opcode_base) {
		row->address += address_advance(header, opcode);
		row->line += (uint64_t)(header->line_base + (opcode - header->opcode_base) % header->line_range);
		return true;
	}
	switch (opcode) {
	case EXTENDED_OPCODE:
		run_extended_opcode(header, program, row);
		return row->ends_sequence;
	case DW_LNS_copy:
		return true;
	case DW_LNS_advance_pc:
		row->address += mf_cursor_leb128(program) * header->address_step;
		break;
	case DW_LNS_const_add_pc:
		row->address += address_advance(header, LAST_OPCODE);
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += mf_cursor_unsigned(program, sizeof(uint16_t));
		break;
	case DW_LNS_advance_line:
		row->line += (uint64_t)mf_cursor_signed_leb128(program);
		break;
	case DW_LNS_set_prologue_end:
		row->ends_prologue = true;
		break;
	case DW_LNS_set_file:
		row->file = mf_cursor_leb128(program);
		break;
	default:
		for (int left = header->operand_counts[opcode - 1]; left > 0; left--)
			mf_cursor_leb128(program);
	}
	return false;
}

static bool next_row(const struct header *header, struct mf_cursor *program, struct row *row)
{
	if (row->ends_sequence)
		*row = initial_row;
	row->ends_prologue = false;
	while (!program->failed)
		if (run_opcode(header, program, row))
			return !program->failed;
	return false;
}

// Within a stretch, addresses do not fall.
static void find_stretches(struct mf_line_table *table)
{
	struct mf_cursor program = table->header.program;
	struct row row = initial_row;
	bool was_last = true;
	for (bool has_row = next_row(&table->header, &program, &row); has_row;) {
		struct stretch stretch = { { row.address, row.address }, row, program.position, was_last };
		for (int count = 0; count < ROWS_FOR_EACH_STRETCH; count++) {
			was_last = row.ends_sequence;
			has_row = next_row(&table->header, &program, &row);
			if (!has_row || was_last || row.address < stretch.span.end || row.is_dropped)
				break;
			stretch.span.end = row.address;
		}
		if (mf_span_size(stretch.span) && !mf_vec_push(&table->stretches, stretch))
			break;
	}
	mf_span_sort(&table->stretches);
}

struct mf_line_table *mf_line_table_read(Dwarf_Die *unit, Elf_Data *section, uint64_t code_start)
{
	struct mf_line_table *table = mf_calloc(1, sizeof *table);
	if (!table)
		return NULL;
	table->header.code_start = code_start;
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	if (section && dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) == 0 &&
	    offset < section->d_size &&
	    read_header((struct mf_cursor){ section->d_buf, section->d_size, .position = offset }, &table->header))
		table->files = read_files(unit, section, &table->header);
	if (table->files)
		find_stretches(table);
	return table;
}

void mf_line_table_free(struct mf_line_table *table)
{
	if (table)
		mf_vec_free(&table->stretches);
	free(table);
}

void mf_line_table_find(const struct mf_line_table *table, uint64_t address, const char **file, int *line)
{
	const struct stretch *stretch = mf_span_find(&table->stretches, address);
	if (!stretch)
		return;
	struct mf_cursor program = table->header.program;
	program.position = stretch->position;
	struct row found = stretch->first;
	for (struct row row = found; next_row(&table->header, &program, &row) && row.address <= address;)
		found = row;
	*file = mf_line_table_file(table, found.file);
	*line = found.line <= INT_MAX ? (int)found.line : 0;
}

size_t mf_line_table_list(const struct mf_line_table *table, struct mf_span span, struct mf_line_row *ret, size_t most)
{
	const struct stretch *stretch = mf_span_find(&table->stretches, span.start);
	if (!stretch)
		return 0;
	// The rows of one address can begin in the sequence's previous stretch.
	if (stretch > table->stretches.items && stretch[-1].span.end == span.start && !stretch->starts_sequence)
		stretch--;
	struct mf_cursor program = table->header.program;
	program.position = stretch->position;
	struct row row = stretch->first;
	size_t count = 0;
	for (size_t left = 2 * (size_t)ROWS_FOR_EACH_STRETCH + most; left > 0 && count < most; left--) {
		if (row.address >= span.start)
			ret[count++] = (struct mf_line_row){ row.address, row.file, row.ends_prologue };
		if (!next_row(&table->header, &program, &row) || row.address >= span.end || row.ends_sequence)
			break;
	}
	return count;
}

const char *mf_line_table_file(const struct mf_line_table *table, uint64_t number)
{
	return dwarf_filesrc(table->files, number, NULL, NULL);
}
