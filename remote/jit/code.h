// code.h: generated code as its JIT announced it.
#pragma once

#include "base/pool.h"
#include "elf/cfi.h"
#include "elf/lines.h"
#include "elf/symbols.h"

#include <sys/queue.h>

// Longer names are cut.
#define MF_MAX_JIT_NAME 4096

struct mf_jit_line {
	struct mf_span span;
	int line;
	size_t file; // an offset in `files`
};

// What an announcement gives beyond a range and a name. Several ranges may share one set of details.
struct mf_jit_details {
	size_t references;
	struct mf_cfi cfi;
	struct mf_image object; // an ELF image; its DWARF is read when first needed
	bool dwarf_was_read;
	struct mf_symbols symbols;
	struct mf_lines dwarf;
	MF_VEC(struct mf_jit_line) lines; // by address
	MF_VEC(char) files;
	// Caches by address, which are freed with the code.
	struct mf_map labels;
	struct mf_map rules, epilogue_rules; // the unwinder's, from malloc
};

struct mf_registration;

struct mf_jit_code {
	struct mf_span span;		// first, as the layers search by it
	struct mf_jit_details *details; // NULL if there are none
	uint64_t bias;			// how far the code has moved since `details` described it
	struct mf_registration *registration;
	uint64_t serial; // rises with each announcement that we read
	bool replaces;	 // this code displaced other code
	bool prologue_is_known;
	uint32_t prologue_end;	      // the offset at which a frame pointer is first set up; 0 if none is
	uint32_t frame_pointer_depth; // below the CFA, on a CPU where that varies; 0 if not known
	TAILQ_ENTRY(mf_jit_code) by_use;
	char name[]; // "" if it has none
};

// What is shown for an address. Pooled, so equal labels have equal addresses, and they outlive their code.
struct mf_jit_label {
	const char *language; // NULL, unless a runtime has made the label
	size_t count;
	struct mf_source_place places[]; // as from mf_lines_find, but demangled
};

// These give NULL when memory runs out. New details have one reference, and mf_jit_code_create adds one.
struct mf_jit_details *mf_jit_details_create(void);
struct mf_jit_code *mf_jit_code_create(struct mf_span span, const char *name, size_t name_length,
				       struct mf_jit_details *details);
void mf_jit_details_release(struct mf_jit_details *details);
void mf_jit_code_destroy(struct mf_jit_code *code);

const struct mf_fde *mf_jit_code_find_fde(const struct mf_jit_code *code, uint64_t address);
// NULL if the code has neither a name nor a line there.
const struct mf_jit_label *mf_jit_code_label(struct mf_jit_code *code, uint64_t address, struct mf_pool *strings);
