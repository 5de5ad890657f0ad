#include "control/traps.h"

void mf_traps_clear(struct mf_traps *traps)
{
	traps->list.count = 0;
	traps->used = 0;
}

static bool is_listed(const struct mf_traps *traps, uint64_t address, enum mf_trap_kind kind)
{
	MF_EACH(trap, &traps->list)
		if (trap->address == address && trap->kind == kind)
			return true;
	return false;
}

bool mf_traps_watch(struct mf_traps *traps, struct mf_span field, enum mf_trap_kind kind)
{
	if (field.start == field.end || is_listed(traps, field.start, kind))
		return true;
	if (traps->used >= traps->registers ||
	    !mf_vec_push(&traps->list, ((struct mf_trap){ kind, field.start, .size = field.end - field.start })))
		return false;
	traps->used++;
	return true;
}

void mf_traps_break(struct mf_traps *traps, uint64_t address)
{
	if (address && !is_listed(traps, address, MF_TRAP_CODE))
		(void)mf_vec_push(&traps->list, ((struct mf_trap){ MF_TRAP_CODE, .address = address }));
}
