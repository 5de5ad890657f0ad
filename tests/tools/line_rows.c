// line_rows FILE STEP: looks up every STEP-th address, prints those for which our line tables and libdw's disagree, and
// then how many were compared.
#include "elf/lines.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void compare(struct mf_lines *ours, Dwarf_Die *unit, uint64_t address)
{
	struct mf_source_place places[MF_MAX_INLINE_DEPTH];
	struct mf_source_place expected = { 0 };
	mf_lines_find(ours, address, places);
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	if (row && dwarf_lineno(row, &expected.line) == 0)
		expected.file = dwarf_linesrc(row, NULL, NULL);
	const char *file = places[0].file ?: "";
	const char *expected_file = expected.file ?: "";
	if (places[0].line != expected.line || strcmp(file, expected_file) != 0)
		printf("%" PRIx64 ": %s:%d, not %s:%d\n", address, file, places[0].line, expected_file, expected.line);
}

int main(int argc, char **argv)
{
	Dwarf *reference = dwarf_begin(open(argv[1], O_RDONLY | O_CLOEXEC), DWARF_C_READ);
	struct mf_image image;
	if (!reference || !mf_image_open_fd(&image, open(argv[1], O_RDONLY | O_CLOEXEC)))
		return EXIT_FAILURE;
	struct mf_lines ours;
	mf_lines_init(&ours, dwarf_begin_elf(image.elf, DWARF_C_READ, NULL));
	uint64_t step = strtoul(argv[2], NULL, 0);
	uint64_t count = 0;
	MF_EACH(entry, &ours.units.spans) {
		Dwarf_Die unit;
		dwarf_offdie(reference, dwarf_dieoffset(&entry->die), &unit);
		for (uint64_t address = entry->span.start; address < entry->span.end; address += step) {
			if (mf_span_find(&ours.units.spans, address) == entry) {
				compare(&ours, &unit, address);
				count++;
			}
		}
	}
	printf("%" PRIu64 "\n", count);
	mf_lines_free(&ours);
	mf_image_close(&image);
	dwarf_end(reference);
	return EXIT_SUCCESS;
}
