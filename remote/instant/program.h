// program.h: the code that a process runs, as far as we know it: its modules, generated code and runtimes, and the
// rules and sites that were made from them. It is all that turning an instant into a stack needs of a process.
#pragma once

#include "stack/name_cache.h"
#include "stack/sites.h"
#include "unwind/walker.h"

// A dump may take its time, and shows addresses. A sample is one of many.
enum mf_purpose { MF_FOR_DUMP, MF_FOR_SAMPLE };

// Reasons to list the mappings early. Each rests by itself after a listing in vain, so that a frequent one cannot hide
// the other.
enum mf_suspicion {
	MF_SUSPICION_WEAK,
	MF_SUSPICION_UNMAPPED_CODE,
	MF_SUSPICIONS,
};

struct mf_program {
	struct mf_target *target;
	struct mf_notices *notices;
	unsigned flags; // enum mf_flag
	enum mf_purpose purpose;
	uint64_t generation; // rises when a stack that was made before would now come out differently

	struct mf_debug_cache *cache; // NULL unless the handle was given one
	struct mf_pool strings;
	struct mf_modules modules;
	const struct mf_file *executable; // the last one known, or NULL
	struct mf_code_map *code_map;
	struct mf_runtimes runtimes;
	struct mf_walker walker;
	struct mf_sites sites;
	struct mf_name_cache name_cache;
	struct mf_map replaced_headers; // addresses at which a library was unloaded or replaced while on a stack
	struct mf_map native_entries;	// by module, each one block of memory; for control/native_entries.h

	uint64_t started_at;	// when we first saw this program
	bool was_seen_to_start; // by an exec, or in a young process
	bool has_sought_signs;	// of a Python that was not found, and long enough after the start
	uint64_t listed_at;	// when the mappings last were
	uint64_t mappings_expire;
	uint64_t mappings_rest_until[MF_SUSPICIONS];
};

// Call mf_program_deinit afterwards, whatever the result. That also takes a zeroed program.
struct mf_error *mf_program_init(struct mf_program *program, struct mf_target *target, struct mf_notices *notices,
				 unsigned flags);
void mf_program_deinit(struct mf_program *program);
// For what is learned from now on.
void mf_program_use_cache(struct mf_program *program, struct mf_debug_cache *cache);
void mf_program_set_purpose(struct mf_program *program, enum mf_purpose purpose);

// Even with MF_PYTHON_ONLY, it takes native frames to put the frames of several Pythons in order.
bool mf_program_unwinds(const struct mf_program *program);

// At first, and after an exec: forgets the last program, and reads the one that runs now. Sites stay valid.
struct mf_error *mf_program_start(struct mf_program *program);
// Lists the mappings again, and catches up with the code in them. It is next due at `mappings_expire`.
struct mf_error *mf_program_refresh(struct mf_program *program);
// Searches the modules that are listed already. True if a runtime has come or gone.
bool mf_program_refresh_runtimes(struct mf_program *program);
// After a walk met code that we do not know. True if more is known now.
bool mf_program_find_new_code(struct mf_program *program, enum mf_suspicion suspicion);
// Gives a notice, once, if the process looks like Python and has no runtime.
void mf_program_notice_unread_python(struct mf_program *program);
// After a module turned out to have been unloaded, or replaced at its address.
void mf_program_distrust_code(struct mf_program *program);
