// debug_files.h: finds what was stripped from an ELF file. A debug file is used only if its build id or checksum proves
// that it belongs to that file. Each function leaves `ret` closed when it finds nothing.
#pragma once

#include "elf/image.h"
#include "target/target.h"

// By build id, then by .gnu_debuglink. `path` is the stripped file's, in the target.
// In haste, a large file that only its checksum can prove is passed over, unless it has unwind information.
bool mf_open_debug_file(struct mf_target *target, const struct mf_image *stripped, const char *path, bool in_haste,
			struct mf_image *ret);
// The file that dwz moved shared DWARF into. `path` is the path of the file that holds `link`.
bool mf_open_supplementary_file(struct mf_target *target, const char *path, const char *link, const void *build_id,
				size_t build_id_size, struct mf_image *ret);
// MiniDebugInfo: a compressed symbol table in .gnu_debugdata.
bool mf_open_embedded_debug_file(const struct mf_image *stripped, struct mf_image *ret);
