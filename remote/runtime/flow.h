// flow.h: a function's bytecode as a graph, with no trace of the runtime's opcodes.
//
// A *unit* is two bytes of bytecode. A frame records its *position*, which is the unit that it executes. Execution
// *arrives* at a line where a trace function would be told of that line, except that a loop within one line does not
// arrive there again.
#pragma once

#include "base/vec.h"
#include "runtime/linetable.h"

#include <stdint.h>

// An index among the instructions that stands for none.
#define MF_NOWHERE UINT32_MAX

enum mf_effect {
	MF_GOES_ON,
	MF_BRANCHES,
	MF_ITERATES, // a branch on the end of an iterator
	MF_JUMPS,
	MF_YIELDS,
	MF_DELEGATES, // yields, and moves the position one unit back, in order to run again
	MF_RETURNS,
	MF_RAISES,
	MF_RERAISES, // may first move the position back to where the exception was raised
	MF_MAY_RERAISE,
};

// With its prefixes and caches.
struct mf_flow_instruction {
	uint32_t unit;
	int line; // 0 if it has none
	uint32_t target, handler;
	enum mf_effect effect;
	bool is_handler;
	bool is_quiet; // execution never arrives at a line here, as in the prologue
};

// A zeroed flow is empty, and its storage is reused.
struct mf_flow {
	MF_VEC(struct mf_flow_instruction) list;
	uint32_t units;
	bool needs_start_of_line; // a forward jump into the middle of a line is no arrival
	bool may_record_first;	  // the position may be recorded before the instruction is fetched, and not only after
	bool is_plumbing;	  // the runtime's own Python code, which a step passes through
	bool has_handlers_in_table; // or else only the instruction that begins a `try` has one
};

// The instruction that has the unit, or MF_NOWHERE.
uint32_t mf_flow_find(const struct mf_flow *flow, int64_t unit);
// `from` may be MF_NOWHERE.
bool mf_flow_arrives(const struct mf_flow *flow, uint32_t from, uint32_t to);
// Whether a frame that was at `from`, and whose position now is `unit`, is about to execute an instruction there. The
// interpreter also parks the position elsewhere.
bool mf_flow_executes_at(const struct mf_flow *flow, uint32_t from, int64_t unit);
// Whether the instructions between these two were executed, though no position was recorded for them. The interpreter
// fuses some pairs of instructions.
bool mf_flow_ran_between(const struct mf_flow *flow, uint32_t from, uint32_t to);
// Whether the frame can end in the instruction without reading its position, as it does for a traceback.
bool mf_flow_may_leave(const struct mf_flow *flow, uint32_t at);

// The first line of the body, or 0.
int mf_flow_first_line(const struct mf_flow *flow);
// The lowest line that has code and is not below `line`, or 0.
int mf_flow_line_from(const struct mf_flow *flow, int line);

#define MF_MAX_MARKED 8

// Some instructions. If `count` is greater than MF_MAX_MARKED, the rest are not listed.
struct mf_marked {
	size_t count;
	uint32_t items[MF_MAX_MARKED];
};

// Where a statement on `line` begins: where execution can first arrive, and where a loop comes back to it. A return to
// the line within a statement, as at the end of a `with` block, is left out. In the order of the code.
struct mf_marked mf_flow_entries(const struct mf_flow *flow, int line);
// Where execution can go from `at` that is on another line, or may end or suspend the frame. Handlers are left out.
struct mf_marked mf_flow_exits(const struct mf_flow *flow, uint32_t at);
