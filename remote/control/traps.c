#include "control/traps.h"

#include "arch/watchpoints.h"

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

static bool is_watch(const struct mf_trap *trap)
{
	return trap->kind == MF_TRAP_ACCESS || trap->kind == MF_TRAP_WRITE;
}

static bool is_met_by(const struct mf_trap *watch, struct mf_span access)
{
	return mf_spans_overlap((struct mf_span){ watch->address, watch->address + watch->size }, access);
}

struct mf_trap mf_traps_identify(const struct mf_traps *traps, const struct mf_trap *reported, struct mf_target *target,
				 const struct mf_registers *registers)
{
	MF_EACH(other, &traps->list) {
		uint64_t code;
		if (!is_watch(reported) || !is_watch(other) ||
		    !mf_may_confuse_watchpoints(reported->address, other->address) ||
		    !mf_target_read(target, registers->value[MF_PC] - sizeof code, &code, sizeof code))
			continue;
		struct mf_span access = mf_find_last_access(code, registers);
		if (is_met_by(other, access) && !is_met_by(reported, access))
			return *other;
	}
	return *reported;
}
