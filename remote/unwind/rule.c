#include "unwind/rule.h"

uint64_t mf_rule_slot_depth(const struct mf_rule *rule, unsigned number)
{
	for (const struct mf_register_rule *each = rule->changed; each < rule->changed + rule->count; each++)
		if (each->number == number && each->base == MF_BASE_CFA && each->recipe == MF_RECIPE_LOAD &&
		    each->offset < 0)
			return (uint64_t) - (int64_t)each->offset;
	return 0;
}

// Only one of the two is set. The snapshot is the warm path, which must not pay for a call through a pointer.
struct stack {
	struct mf_snapshot *snapshot;
	const struct mf_stack_reader *reader;
};

static inline bool load(struct stack stack, uint64_t address, uint64_t *ret)
{
	return stack.reader ? stack.reader->read(stack.reader->arg, address, ret) :
			      mf_snapshot_stack_word(stack.snapshot, address, ret);
}

static inline enum mf_unwind_status evaluate(const struct mf_register_rule *rule, const struct mf_registers *registers,
					     uint64_t cfa, struct stack stack, uint64_t *ret)
{
	bool from_cfa = rule->base == MF_BASE_CFA;
	if (rule->recipe == MF_RECIPE_LOST || (!from_cfa && !mf_register_known(registers, rule->base)))
		return MF_UNWIND_NEEDS_REGISTER;
	*ret = (from_cfa ? cfa : registers->value[rule->base]) + (uint64_t)(int64_t)rule->offset;
	if (rule->recipe == MF_RECIPE_LOAD && !load(stack, *ret, ret))
		return MF_UNWIND_UNREADABLE;
	return MF_UNWIND_OK;
}

__attribute__((always_inline)) static inline enum mf_unwind_status apply(const struct mf_rule *rule, struct stack stack,
									 struct mf_registers *registers)
{
	uint64_t cfa;
	enum mf_unwind_status status = evaluate(&rule->cfa, registers, 0, stack, &cfa);
	if (status != MF_UNWIND_OK)
		return status;
	cfa += (uint64_t)(int64_t)rule->cfa_addend;

	// Every rule speaks of the old values, so none is stored until all are worked out.
	uint64_t values[MF_COUNT(rule->changed)] = { 0 };
	mf_register_mask known = (registers->known & MF_CALLEE_SAVED_MASK) | MF_REGISTER_BIT(MF_SP);
	for (size_t i = 0; i < rule->count; i++) {
		status = evaluate(&rule->changed[i], registers, cfa, stack, &values[i]);
		if (status == MF_UNWIND_OK)
			known |= MF_REGISTER_BIT(rule->changed[i].number);
		else if (rule->changed[i].number == MF_PC)
			return status;
		else
			known &= ~MF_REGISTER_BIT(rule->changed[i].number);
	}
	for (size_t i = 0; i < rule->count; i++)
		registers->value[rule->changed[i].number] = values[i];
	registers->value[MF_SP] = cfa;
	registers->known = known;
	return MF_UNWIND_OK;
}

// Serves nearly every frame: one check of bounds, and no register that is found through another register.
static inline bool apply_within_window(const struct mf_rule *rule, const struct mf_window *window,
				       struct mf_registers *registers)
{
	uint64_t cfa = registers->value[rule->cfa.base] + (uint64_t)(int64_t)rule->cfa.offset;
	uint64_t offset = cfa - window->span.start;
	if (!mf_register_known(registers, rule->cfa.base) || offset < rule->reach ||
	    offset > mf_span_size(window->span))
		return false;
	const unsigned char *top = window->bytes + offset;
	mf_register_mask known = (registers->known & MF_CALLEE_SAVED_MASK) | MF_REGISTER_BIT(MF_SP);
	for (const struct mf_register_rule *each = rule->changed, *end = each + rule->count; each < end; each++) {
		registers->value[each->number] = mf_load_word(top + each->offset);
		known |= MF_REGISTER_BIT(each->number);
	}
	registers->value[MF_SP] = cfa;
	registers->known = known;
	return true;
}

enum mf_unwind_status mf_rule_apply(const struct mf_rule *rule, struct mf_snapshot *stack,
				    struct mf_registers *registers)
{
	if (rule->reach && stack->windows_used && apply_within_window(rule, stack->windows.items, registers))
		return MF_UNWIND_OK;
	return apply(rule, (struct stack){ .snapshot = stack }, registers);
}

enum mf_unwind_status mf_rule_apply_through(const struct mf_rule *rule, struct mf_stack_reader stack,
					    struct mf_registers *registers)
{
	return apply(rule, (struct stack){ .reader = &stack }, registers);
}
