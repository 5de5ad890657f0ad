// process.h: the handle behind mixedframes.h, which owns the state of every layer.
#pragma once

#include "diagnose/diagnosis.h"
#include "diagnose/task_looks.h"
#include "process/harvest.h"
#include "process/host_result.h"
#include "process/sleepers.h"
#include "process/vfork.h"
#include "process/workers.h"
#include "target/affinity.h"
#include "target/core.h"

enum mf_target_kind { MF_TARGET_LIVE, MF_TARGET_CORE, MF_TARGET_HOST };

// The dump or sample that is under way, or else the last one.
struct mf_round {
	uint64_t number;
	struct mf_sample sample;
	MF_VEC(const struct mf_thread *) reported, dropped;
	bool found_frozen; // in a frozen cgroup
	uint64_t next_look_at_freezer;
};

// What samples remember from one to the next.
struct mf_sampling {
	enum mf_mode mode;
	uint64_t generation; // the program's
	struct mf_sleepers sleepers;
	struct mf_tids running_python;
	struct mf_harvester harvester;
	struct mf_affinity affinity;
	struct mf_vforks vforks;
	struct mf_workers workers;
	struct mf_causes causes;
	struct mf_task_looks task_looks;
	bool knows_of_queueing; // the user has had the notice
};

struct mf_process {
	enum mf_target_kind kind;
	// By `kind`. Every kind of target begins with a struct mf_target, and a core with a struct mf_frozen.
	union {
		struct mf_target *target;
		struct mf_live *live;
		struct mf_frozen *frozen;
		struct mf_core *core;
	};
	pid_t live_pid; // as the caller gave it, for messages; 0 for a frozen target
	struct mf_notices notices;
	unsigned wants;
	struct mf_value_choice value_choice;
	struct mf_provenance provenance; // as last asked for

	struct mf_program program;
	uint64_t reviewed_serial; // of the code map, when incomplete stacks were last given another chance
	struct mf_threads threads;
	struct mf_capture capture;

	struct mf_round round;
	struct mf_sampling sampling;
	struct mf_diagnosis diagnosis;	  // of the last dump
	struct mf_wait_graph *wait_graph; // the caller's, or NULL
	struct mf_host_result host_result;
};

// An error unless the handle is of that kind.
struct mf_error *mf_process_require(const struct mf_process *process, enum mf_target_kind kind);

struct mf_position mf_host_position(const struct mf_host_registers *registers, long syscall);

// Every public function that does work for a handle ends with this, with no thread held. `failures_before` is
// mf_allocation_failures() at the function's start. If memory or descriptors have run out since, that
// replaces `error`.
struct mf_error *mf_process_end_call(struct mf_process *process, uint64_t failures_before, struct mf_error *error);
// The same for a function that gives no error. The user learns of the shortage by a notice.
void mf_process_end_query(struct mf_process *process, uint64_t failures_before);
