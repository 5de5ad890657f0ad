#include "unwind/learning.h"

// A marker is an address that no process can have. It carries its source (a register, or the nth
// load) in the middle bits, and leaves room below them for an offset of either sign.
#define MARKER_PREFIX UINT64_C(0xa000)
#define MARKER_PREFIX_SHIFT 48
#define MARKER_SOURCE_SHIFT 40
#define MARKER_SOURCE_MASK 0xff
#define MARKER_ZERO_OFFSET (UINT64_C(1) << 39)
#define FIRST_LOAD_SOURCE 64 // above every register
#define MAX_LOADS 64
// The second probe shifts every marker by this, to catch expressions that are not linear.
#define SECOND_PROBE_SHIFT 0x12345678

struct probe {
	uint64_t shift;
	uint64_t loaded_from[MAX_LOADS];
	unsigned load_count;
	bool strayed; // libunwind read an address that no marker led to
};

struct term {
	unsigned source;
	int32_t offset;
};

static uint64_t marker(const struct probe *probe, unsigned source)
{
	return (MARKER_PREFIX << MARKER_PREFIX_SHIFT | (uint64_t)source << MARKER_SOURCE_SHIFT | MARKER_ZERO_OFFSET) +
	       probe->shift;
}

static bool decode(const struct probe *probe, uint64_t value, struct term *ret)
{
	ret->source = value >> MARKER_SOURCE_SHIFT & MARKER_SOURCE_MASK;
	int64_t offset = (int64_t)(value - marker(probe, ret->source));
	ret->offset = (int32_t)offset;
	return ret->offset == offset &&
	       (ret->source < MF_GENERAL_REGISTERS ||
		(ret->source >= FIRST_LOAD_SOURCE && ret->source < FIRST_LOAD_SOURCE + probe->load_count));
}

static bool record_load(void *arg, uint64_t address, uint64_t *ret)
{
	struct probe *probe = arg;
	struct term unused;
	if (probe->load_count == MAX_LOADS || !decode(probe, address, &unused)) {
		probe->strayed = true;
		return false;
	}
	probe->loaded_from[probe->load_count] = address;
	*ret = marker(probe, FIRST_LOAD_SOURCE + probe->load_count++);
	return true;
}

// Expresses `value` as base + offset, or as a load from there plus `addend`. `cfa` may be NULL.
static bool explain(const struct probe *probe, uint64_t value, const struct term *cfa, struct mf_register_rule *ret,
		    int32_t *addend)
{
	struct term term;
	if (!decode(probe, value, &term))
		return false;
	*addend = 0;
	ret->recipe = MF_RECIPE_ADD;
	if (term.source >= FIRST_LOAD_SOURCE && !(cfa && term.source == cfa->source)) {
		*addend = term.offset;
		ret->recipe = MF_RECIPE_LOAD;
		if (!decode(probe, probe->loaded_from[term.source - FIRST_LOAD_SOURCE], &term))
			return false;
	}
	if (cfa && term.source == cfa->source) {
		ret->base = MF_BASE_CFA;
		return !__builtin_sub_overflow(term.offset, cfa->offset, &ret->offset);
	}
	ret->base = (uint8_t)term.source;
	ret->offset = term.offset;
	return term.source < FIRST_LOAD_SOURCE;
}

static bool explain_register(const struct probe *probe, const struct mf_registers *caller, const struct term *cfa,
			     unsigned number, struct mf_rule *rule)
{
	if (mf_register_known(caller, number) && caller->value[number] == marker(probe, number))
		return true;
	struct mf_register_rule *changed = &rule->changed[rule->count++];
	changed->number = (uint8_t)number;
	changed->recipe = MF_RECIPE_LOST;
	int32_t addend = 0;
	return !mf_register_known(caller, number) ||
	       (explain(probe, caller->value[number], cfa, changed, &addend) && !addend);
}

static enum mf_rule_kind run_probe(struct mf_accessors *accessors, struct mf_instruction at, uint64_t shift,
				   struct mf_rule *rule)
{
	struct probe probe = { .shift = shift };
	struct mf_registers markers = { 0 };
	for (unsigned number = 0; number < MF_GENERAL_REGISTERS; number++)
		mf_register_set(&markers, number, marker(&probe, number));

	struct mf_step step;
	enum mf_unwind_status status =
		mf_accessors_step(accessors, at, &markers, (struct mf_stack_reader){ record_load, &probe }, &step);
	if (probe.strayed)
		return MF_RULE_COMPLEX;
	if (status != MF_UNWIND_OK)
		return status == MF_UNWIND_ROOT ? MF_RULE_ROOT : MF_RULE_NO_INFO;
	if (step.signal)
		return MF_RULE_SIGNAL;

	struct term cfa;
	bool plain = decode(&probe, step.caller.value[MF_SP], &cfa) &&
		     explain(&probe, step.caller.value[MF_SP], NULL, &rule->cfa, &rule->cfa_addend) &&
		     explain_register(&probe, &step.caller, &cfa, MF_PC, rule);
	for (size_t i = 0; plain && i < MF_CALLEE_SAVED_COUNT; i++)
		plain = explain_register(&probe, &step.caller, &cfa, mf_callee_saved[i], rule);
	// If the CFA is not counted from the frame pointer, that register may be the caller's already.
	// Only its value can tell.
	for (size_t i = 0; plain && i < rule->count; i++)
		plain = rule->changed[i].base != MF_FP || rule->cfa.base == MF_FP;
	return plain ? MF_RULE_PLAIN : MF_RULE_COMPLEX;
}

static bool same_register_rule(struct mf_register_rule a, struct mf_register_rule b)
{
	return a.number == b.number && a.recipe == b.recipe && a.base == b.base && a.offset == b.offset;
}

static uint16_t find_reach(const struct mf_rule *rule)
{
	int32_t lowest = 0;
	for (size_t i = 0; i < rule->count; i++) {
		const struct mf_register_rule *each = &rule->changed[i];
		if (each->base != MF_BASE_CFA || each->recipe != MF_RECIPE_LOAD || each->offset > -(int32_t)MF_WORD)
			return 0;
		lowest = MF_MIN(lowest, each->offset);
	}
	return rule->cfa.recipe == MF_RECIPE_ADD && !rule->cfa_addend && lowest >= -UINT16_MAX ? (uint16_t)-lowest : 0;
}

void mf_rule_learn(struct mf_accessors *accessors, struct mf_instruction at, struct mf_rule *ret)
{
	*ret = (struct mf_rule){ 0 };
	ret->kind = (uint8_t)run_probe(accessors, at, 0, ret);
	if (ret->kind != MF_RULE_PLAIN)
		return;
	struct mf_rule again = { 0 };
	bool same = run_probe(accessors, at, SECOND_PROBE_SHIFT, &again) == MF_RULE_PLAIN &&
		    again.count == ret->count && again.cfa_addend == ret->cfa_addend &&
		    same_register_rule(again.cfa, ret->cfa);
	for (size_t i = 0; same && i < ret->count; i++)
		same = same_register_rule(again.changed[i], ret->changed[i]);
	if (!same)
		ret->kind = MF_RULE_COMPLEX;
	ret->reach = find_reach(ret);
}
