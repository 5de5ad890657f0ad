#include "unwind/body.h"

#define BODY_PROBES 8

static mf_register_mask saved_by(const struct mf_rule *rule)
{
	mf_register_mask saved = MF_REGISTER_BIT(MF_SP);
	for (size_t i = 0; i < rule->count; i++)
		saved |= MF_REGISTER_BIT(rule->changed[i].number);
	return saved;
}

// A prologue ends with the frame pointer set, or else with the stack pointer at its lowest.
static int compare_frames(const struct mf_rule *one, const struct mf_rule *other)
{
	if (one->cfa.base != other->cfa.base)
		return one->cfa.base == MF_SP ? -1 : 1;
	return (one->cfa.offset > other->cfa.offset) - (one->cfa.offset < other->cfa.offset);
}

struct mf_body mf_probe_body(struct mf_walker *walker, struct mf_span function)
{
	struct mf_body body = { 0 };
	for (uint64_t probe = 1; probe < BODY_PROBES; probe++) {
		uint64_t address = function.start + mf_span_size(function) * probe / BODY_PROBES;
		const struct mf_rule *rule = mf_walker_rule(walker, address);
		int order = !mf_has_plain_frame(rule) ? -1 : !body.rule ? 1 : compare_frames(rule, body.rule);
		if (order > 0)
			body = (struct mf_body){ address, rule, saved_by(rule) };
		else if (order == 0)
			body.always_saved &= saved_by(rule);
	}
	return body;
}
