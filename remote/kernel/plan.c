#include "kernel/plan.h"

static struct mf_memo_entry *find_entry(struct mf_memo memo, uint64_t key)
{
	return &memo.entries[mf_mix(key, memo.serial) % MF_MEMO_ENTRIES];
}

void mf_memo_add(struct mf_memo memo, uint64_t key)
{
	if (memo.entries)
		find_entry(memo, key)->key = mf_mix(key, memo.serial);
}

void mf_memo_put(struct mf_memo memo, uint64_t key, uint64_t value)
{
	if (memo.entries)
		*find_entry(memo, key) = (struct mf_memo_entry){ mf_mix(key, memo.serial), value };
}

void mf_memo_remove(struct mf_memo memo, uint64_t key)
{
	if (memo.entries)
		find_entry(memo, key)->key = 0;
}

mf_label mf_plan_label(struct mf_plan *plan)
{
	plan->is_too_long |= plan->labels == MF_PLAN_STEPS - 1;
	return plan->is_too_long ? MF_NEXT_STEP : ++plan->labels;
}

void mf_plan_place(struct mf_plan *plan, mf_label label)
{
	plan->places[label] = (uint16_t)plan->count;
}

void mf_plan_branch(struct mf_plan *plan, enum mf_plan_operation operation, uint8_t variable, struct mf_operand operand,
		    mf_label target)
{
	// The last step stays MF_PLAN_END.
	plan->is_too_long |= plan->count == MF_PLAN_STEPS - 1;
	if (plan->is_too_long)
		return;
	plan->steps[plan->count++] = (struct mf_plan_step){
		.operation = (uint8_t)operation,
		.variable = variable,
		.source = operand.source,
		.target = target,
		.value = operand.value,
	};
}

void mf_plan_do(struct mf_plan *plan, enum mf_plan_operation operation, uint8_t variable, struct mf_operand operand)
{
	mf_plan_branch(plan, operation, variable, operand, MF_NEXT_STEP);
}

void mf_plan_jump(struct mf_plan *plan, mf_label target)
{
	mf_plan_branch(plan, MF_PLAN_IF_EQUAL, MF_PLAN_ZERO, mf_number(0), target);
}

void mf_plan_mark(struct mf_plan *plan, struct mf_operand address)
{
	mf_plan_do(plan, MF_PLAN_MARK, MF_PLAN_ZERO, address);
	plan->steps[plan->count - 1].size = plan->mark_owner;
}

void mf_plan_copy(struct mf_plan *plan, struct mf_operand address, uint64_t size, mf_label if_unreadable)
{
	mf_plan_branch(plan, MF_PLAN_COPY, MF_PLAN_ZERO, address, if_unreadable);
	plan->steps[plan->count - 1].size = (uint16_t)size;
}

void mf_plan_masked_field(struct mf_plan *plan, uint8_t variable, uint32_t offset, uint64_t mask)
{
	mf_plan_do(plan, MF_PLAN_FIELD, variable, mf_number(mask));
	plan->steps[plan->count - 1].size = (uint16_t)offset;
}

void mf_plan_field(struct mf_plan *plan, uint8_t variable, uint32_t offset)
{
	mf_plan_masked_field(plan, variable, offset, UINT64_MAX);
}

mf_label mf_plan_follow(struct mf_plan *plan, uint8_t item, uint64_t size, uint32_t link, mf_label end)
{
	mf_label turn = mf_plan_label(plan);
	for (uint8_t note = 1; note <= MF_PLAN_LIST_NOTES; note++)
		mf_plan_do(plan, MF_PLAN_SET, item + note, mf_number(0));
	mf_plan_place(plan, turn);
	mf_plan_branch(plan, MF_PLAN_FOLLOW, item, mf_number(link), end);
	plan->steps[plan->count - 1].size = (uint16_t)size;
	return turn;
}

void mf_plan_load(struct mf_plan *plan, uint8_t variable, struct mf_operand address, mf_label if_unreadable)
{
	mf_plan_copy(plan, address, sizeof(uint64_t), if_unreadable);
	mf_plan_field(plan, variable, 0);
}

void mf_plan_finish(const struct mf_plan *plan, struct mf_order *ret)
{
	for (size_t i = 0; i < MF_PLAN_STEPS; i++) {
		mf_label label = plan->steps[i].target;
		ret->steps[i] = plan->steps[i];
		ret->steps[i].target = label == MF_NEXT_STEP ? (uint16_t)(i + 1) : plan->places[label];
	}
}
