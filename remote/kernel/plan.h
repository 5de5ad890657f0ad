// plan.h: writes the steps of a plan (protocol.h), and shares the memo with them.
#pragma once

#include "kernel/protocol.h"

#include <stdbool.h>
#include <stddef.h>

// The memo as one program's plan sees it. A zeroed one keeps nothing.
struct mf_memo {
	struct mf_memo_entry *entries;
	uint64_t serial;
};

// These mix the serial into the key, as the plan must.
void mf_memo_add(struct mf_memo memo, uint64_t key);
void mf_memo_put(struct mf_memo memo, uint64_t key, uint64_t value);
void mf_memo_remove(struct mf_memo memo, uint64_t key);

// Names a place in a plan, which jumps may refer to before it is reached. 0 is the next step.
typedef uint16_t mf_label;
enum { MF_NEXT_STEP };

// Zero it, and then set `memo`.
struct mf_plan {
	struct mf_memo memo;
	struct mf_plan_step steps[MF_PLAN_STEPS];
	size_t count;
	uint16_t places[MF_PLAN_STEPS]; // by label
	mf_label labels;
	uint16_t mark_owner; // of the marks that are written next
	bool is_too_long;    // steps were left out, so the plan must not be run
};

struct mf_operand {
	uint8_t source;
	uint64_t value;
};

static inline struct mf_operand mf_number(uint64_t value)
{
	return (struct mf_operand){ MF_PLAN_ZERO, value };
}

static inline struct mf_operand mf_variable_plus(uint8_t variable, uint64_t value)
{
	return (struct mf_operand){ variable, value };
}

static inline struct mf_operand mf_variable(uint8_t variable)
{
	return mf_variable_plus(variable, 0);
}

mf_label mf_plan_label(struct mf_plan *plan);
void mf_plan_place(struct mf_plan *plan, mf_label label);

// A step that does not jump, and one that may.
void mf_plan_do(struct mf_plan *plan, enum mf_plan_operation operation, uint8_t variable, struct mf_operand operand);
void mf_plan_branch(struct mf_plan *plan, enum mf_plan_operation operation, uint8_t variable, struct mf_operand operand,
		    mf_label target);
void mf_plan_jump(struct mf_plan *plan, mf_label target);
void mf_plan_mark(struct mf_plan *plan, struct mf_operand address);
void mf_plan_copy(struct mf_plan *plan, struct mf_operand address, uint64_t size, mf_label if_unreadable);
void mf_plan_field(struct mf_plan *plan, uint8_t variable, uint32_t offset);
void mf_plan_masked_field(struct mf_plan *plan, uint8_t variable, uint32_t offset, uint64_t mask);
// Begins a loop over the list that starts at `item`, which gives up the next MF_PLAN_LIST_NOTES variables for that.
// Each turn starts with the item as the last copy, and the variable at the next. Gives the label that begins a turn.
mf_label mf_plan_follow(struct mf_plan *plan, uint8_t item, uint64_t size, uint32_t link, mf_label end);
// Copies one word, and sets the variable to it.
void mf_plan_load(struct mf_plan *plan, uint8_t variable, struct mf_operand address, mf_label if_unreadable);

void mf_plan_finish(const struct mf_plan *plan, struct mf_order *ret);
