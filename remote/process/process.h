// process.h: the handle behind mixedframes.h, which wires the layers together.
#pragma once

#include "instant/instant.h"
#include "process/sleepers.h"
#include "target/core.h"
#include "target/live.h"
#include "unwind/walk.h"

// Reasons to list the mappings again. Each rests by itself, so that a frequent one cannot hide the other.
enum mf_suspicion {
	MF_SUSPICION_WEAK,
	MF_SUSPICION_UNMAPPED_CODE,
	MF_SUSPICIONS,
};

// Of the last walk for a host.
struct mf_host_result {
	struct mf_host_stack stack;
	MF_VEC(struct mf_host_frame) frames;
	MF_VEC(const struct mf_host_frame *) pointers;
	MF_VEC(struct mf_host_registers) callers;
	// Of the last call for a frame's variables.
	struct mf_pool texts;
	struct mf_snapshot memory; // open until the next refresh
	struct mf_inspection inspection;
};

void mf_host_result_free(struct mf_host_result *result);

struct mf_process {
	struct mf_target *target; // one of the next two
	struct mf_live live;
	struct mf_frozen *frozen;
	struct mf_core *core; // if the still target is one
	struct mf_host_result host_result;
	unsigned flags, wants;
	struct mf_notices notices;
	struct mf_pool strings;
	struct mf_debug_cache *debug_cache; // NULL unless it was given one
	struct mf_modules modules;
	const struct mf_file *program; // the last one known, or NULL
	struct mf_code_map *code_map;
	struct mf_walker walker;
	struct mf_sites sites;
	struct mf_runtime *runtime; // NULL if there is none
	unsigned epoch;		    // changes with the runtime
	struct mf_threads threads;
	struct mf_sleepers sleepers;
	enum mf_mode mode; // of the last sample
	struct mf_take take;
	struct mf_map libraries_met, libraries_checked; // by module

	uint64_t image_since;
	uint64_t mappings_expire;
	uint64_t reviewed_serial; // of the code map
	uint64_t mappings_rest_until[MF_SUSPICIONS];

	// The dump or sample under way.
	uint64_t round;
	struct mf_sample sample;
	MF_VEC(const struct mf_thread *) views, dropped;
	MF_VEC(uint64_t) stops;
	struct mf_tids running_python;

	// What the layer above has made of the last dump.
	struct mf_report *report;
	void (*destroy_report)(struct mf_report *report);
};

// For each kind of target: make a handle, open the target in it, then start. That closes the handle if it fails.
struct mf_process *mf_process_create(unsigned flags);
struct mf_error *mf_process_start(struct mf_process *process, struct mf_target *target, struct mf_process **ret);
// Forgets the last program, and reads the one that runs now.
struct mf_error *mf_process_start_image(struct mf_process *process);
void mf_process_set_runtime(struct mf_process *process, struct mf_runtime *runtime);
void mf_process_outdate_views(struct mf_process *process);
struct mf_error *mf_error_not_running(void);
// Lists the mappings again, and catches up with the code in them.
struct mf_error *mf_process_refresh_code(struct mf_process *process);

enum mf_round_kind { MF_ROUND_DUMP, MF_ROUND_SAMPLE };

// Starts a dump or sample: catches up with exec, new code and new threads. Nothing may be held.
struct mf_error *mf_process_begin_round(struct mf_process *process, enum mf_round_kind kind);
// Catches up with the threads alone.
struct mf_error *mf_process_update_threads(struct mf_process *process);
void mf_process_count_stop(struct mf_process *process, uint64_t duration);
// Gathers those of the threads that were reported in this round into `sample`. False if the program ended or was
// replaced during the round, which leaves the result empty.
bool mf_process_end_round(struct mf_process *process, struct mf_tracked_thread *const *threads, size_t count);
// After a walk met code that we do not know. True if more is known now.
bool mf_process_find_new_code(struct mf_process *process, enum mf_suspicion suspicion);
// After a module turned out to have been unloaded, or replaced at its address.
void mf_process_distrust_code(struct mf_process *process);
