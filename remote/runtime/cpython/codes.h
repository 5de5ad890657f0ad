// codes.h: the names and line tables of code objects, remembered by address.
//
// A code object can be freed and its address used again, with even its strings at their old addresses, so every sample
// compares the contents. The contents are copied while the thread is held, until an address has settled: it has given
// the same contents many times, and never any others. From then on the comparison follows the stop. A difference is
// then a doubt about the stack, and the address never settles again.
//
// The kernel's copy is read milliseconds after it was taken. It always has a code object's header. It leaves the
// contents out once the code has settled and grown old, as long as the header's fingerprint stays the same.
#pragma once

#include "base/pool.h"
#include "kernel/plan.h"
#include "runtime/cpython/imports.h"

enum { MF_CODE_NAME, MF_CODE_FILE, MF_CODE_LINES, MF_CODE_TEXTS };

// The words of a code object that make its fingerprint: the pointers to its texts, and then its first line.
enum { MF_CODE_FIELDS = MF_CODE_TEXTS + 1 };
struct mf_code_fields {
	uint32_t offsets[MF_CODE_FIELDS];
};
struct mf_code_fields mf_code_fields(const struct mf_cpython_layout *layout);

struct mf_code_header {
	struct mf_text texts[MF_CODE_TEXTS];
	int32_t first_line, first_traceable;
};

struct mf_code {
	struct mf_code_header header;
	const char *function, *file;
	enum mf_import_part import_part;
	bool may_be_cell;
	unsigned matches;
	bool address_was_reused;
	uint64_t checked_in; // the generation
	uint64_t fingerprint;
	uint64_t loaded_at, seen_at; // when the contents were first and last known to be there
	uint64_t freed_by;	     // 0 until the code is found to have gone
	int64_t last_position;
	int last_line;
	unsigned char contents[]; // of the texts, in order
};

struct mf_codes {
	const struct mf_cpython_layout *layout;
	struct mf_pool *strings;
	struct mf_map by_address;
	uint64_t code_type;
	uint64_t generation;
	struct mf_snapshot afterwards;
	uint64_t afterwards_at;
	struct mf_forecast forecast;
	struct mf_memo memo; // of the kernel's plan
};

enum mf_code_status { MF_CODE_OK, MF_CODE_INVALID, MF_CODE_REPLACED, MF_CODE_NOT_COPIED };

// With the thread held. False if there is no code object at `address`. `may_import` tells whether the code may have
// a module's name as its first argument; the kernel's plan sees to that itself.
bool mf_codes_copy(struct mf_codes *codes, struct mf_snapshot *snapshot, uint64_t address, bool *may_import);
// A generation covers the look-ups for one snapshot. Their results are valid until the next generation.
void mf_codes_begin_generation(struct mf_codes *codes);
enum mf_code_status mf_codes_get(struct mf_codes *codes, struct mf_snapshot *snapshot, uint64_t address,
				 struct mf_code **ret);
int mf_code_line(const struct mf_codes *codes, struct mf_code *code, int64_t position);
void mf_codes_free(struct mf_codes *codes);
