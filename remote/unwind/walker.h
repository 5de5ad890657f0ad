// walker.h: what unwinding keeps from one walk to the next, and within one walk.
#pragma once

#include "jit/unwind_hooks.h"
#include "unwind/learning.h"

// What recovery knows of one runtime.
struct mf_anchoring {
	struct mf_unwind_hook hook;
	struct mf_anchors anchors;
	bool is_listed;	   // `anchors` are of this walk
	size_t next;	   // the first anchor that this walk has not tried or passed
	uint64_t distance; // from an anchor to its CFA, as seen in a whole stack; 0 until then
};

struct mf_walker {
	struct mf_modules *modules;
	struct mf_code_map *code_map;
	struct mf_accessors *accessors;
	struct mf_map rules;	    // by address, for code in modules; their files own the rules
	struct mf_map musl_rules;   // by pc, worked out from musl's code
	struct mf_map kernel_rules; // by pc, worked out from generated code
	struct mf_map libffi_calls; // a set, by a hash of the pc and the return address
	struct mf_map is_musl;	    // by module: a bool
	struct mf_snapshot code;    // what this walk has read of the target's code
	// For recovery.
	struct mf_anchoring anchorings[MF_MAX_RUNTIMES]; // in the order of the hooks
	struct mf_native_stack trial;
};

enum mf_walk_flag {
	MF_WALK_KNOWN_RULES = 1 << 0, // open no file and learn nothing, as the thread is stopped
	MF_WALK_DIRECT = 1 << 1,      // libunwind steps every frame
	MF_WALK_GUESS = 1 << 2,	      // a missing frame pointer may be worked out from the code
};

// One walk under way.
struct mf_walk {
	struct mf_walker *walker;
	const struct mf_unwind_hooks *hooks;
	unsigned flags;
	struct mf_snapshot *snapshot; // NULL on the direct path through ptrace
	struct mf_stack_reader stack;
	struct mf_span coroutine_code; // covers that of all the hooks

	// The next frame.
	struct mf_registers registers;
	bool interrupted, guessed;

	unsigned stack_changes;
	uint64_t last_cfa;    // the segment ends with the frame whose CFA reaches this
	uint64_t refuted_cfa; // the last guess of a frame pointer that led nowhere
	size_t guessed_at;    // the index of the first frame that rests on such a guess; 0 if none does
};

struct mf_error *mf_walker_init(struct mf_walker *walker, struct mf_modules *modules, struct mf_code_map *code_map);
void mf_walker_deinit(struct mf_walker *walker);
// For when code was unmapped.
void mf_walker_forget_rules(struct mf_walker *walker);
// For code in a module. NULL when memory runs out.
const struct mf_rule *mf_walker_rule(struct mf_walker *walker, uint64_t address);
// The rule that `rules` has under `key`, which is learned if there is none yet. NULL when memory runs out.
const struct mf_rule *mf_walker_cached_rule(struct mf_walker *walker, struct mf_map *rules, uint64_t key,
					    struct mf_instruction at);
