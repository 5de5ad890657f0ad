// rule.h: how to get from a frame to its caller's, for one code address. Applying a rule takes a few loads.
#pragma once

#include "target/native_stack.h"
#include "target/snapshot.h"

enum mf_rule_kind {
	MF_RULE_PLAIN,
	MF_RULE_ROOT,
	MF_RULE_SIGNAL,
	MF_RULE_NO_INFO,
	MF_RULE_COMPLEX, // not expressible here; libunwind must step the frame each time
};

enum mf_recipe {
	MF_RECIPE_LOAD, // from base + offset
	MF_RECIPE_ADD,	// base + offset itself
	MF_RECIPE_LOST,
};

#define MF_BASE_CFA MF_REGISTER_COUNT

struct mf_register_rule {
	int32_t offset;
	uint8_t number;
	uint8_t base;	// a register, or MF_BASE_CFA
	uint8_t recipe; // enum mf_recipe
};

struct mf_rule {
	uint8_t kind; // enum mf_rule_kind
	uint8_t count;
	uint16_t reach;	    // if not 0: the CFA is a sum, and all loads are from at most this far below the CFA
	int32_t cfa_addend; // added after the load, for a function that realigns its stack
	struct mf_register_rule cfa;
	struct mf_register_rule changed[MF_CALLEE_SAVED_COUNT + 1]; // the pc first; other saved registers are kept
};

// Whether the CFA is a register plus a constant. `rule` may be NULL.
static inline bool mf_has_plain_frame(const struct mf_rule *rule)
{
	return rule && rule->kind == MF_RULE_PLAIN && rule->cfa.recipe == MF_RECIPE_ADD;
}

// How far below the CFA the rule finds the register; 0 if it does not find it there.
uint64_t mf_rule_slot_depth(const struct mf_rule *rule, unsigned number);
// Turns `registers` into the caller's. On failure the registers are unchanged. For plain rules only.
enum mf_unwind_status mf_rule_apply(const struct mf_rule *rule, struct mf_snapshot *stack,
				    struct mf_registers *registers);
enum mf_unwind_status mf_rule_apply_through(const struct mf_rule *rule, struct mf_stack_reader stack,
					    struct mf_registers *registers);
