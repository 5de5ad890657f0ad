#include "control/hits.h"

#include "target/code.h"

int mf_breakpoints_set_traps(const struct mf_breakpoints *set, const struct mf_hooks *hooks, struct mf_traps *traps)
{
	if (mf_breakpoints_count_registers(set))
		mf_traps_watch(traps, set->arrivals.frame.position_field, MF_TRAP_ACCESS);
	int displaced = 0;
	struct mf_span fetched = { 0 };
	MF_EACH(kept, &set->list) {
		bool is_catch = (*kept)->shown.is_catch;
		mf_traps_break(traps, is_catch ? hooks->passes_exception : hooks->runs_code);
		mf_traps_break(traps, is_catch ? 0 : hooks->compiles);
		MF_EACH(place, &(*kept)->places) {
			for (size_t i = 0; place->shown.is_watched && i < place->entries.count; i++) {
				struct mf_span field =
					mf_instruction_field(&place->flow, place->bytecode, place->entries.items[i]);
				if (field.start == set->arrivals.fetched)
					fetched = field;
				else if (!mf_traps_watch(traps, field, MF_TRAP_ACCESS))
					displaced = (*kept)->shown.number;
			}
		}
	}
	// The thread that has just fetched this has the GIL, so this watch is the least missed.
	mf_traps_watch(traps, fetched, MF_TRAP_ACCESS);
	mf_traps_break(traps, set->compiler_return);
	return displaced;
}

static const char *observe_new_code(struct mf_breakpoints *set, const struct mf_scene *scene,
				    const struct mf_trap *trap)
{
	const uint64_t *registers = scene->position.registers.value;
	uint64_t root = 0;
	if (mf_trap_is_at(trap, scene->hooks.runs_code)) {
		root = registers[MF_FIRST_ARGUMENT];
	} else if (mf_trap_is_at(trap, scene->hooks.compiles)) {
		set->compiler_return = mf_return_address_at_entry(scene->target, &scene->position.registers);
	} else if (mf_trap_is_at(trap, set->compiler_return)) {
		set->compiler_return = 0;
		root = registers[MF_CALL_RESULT];
	}
	return root ? mf_breakpoints_resolve(set, scene, root) : NULL;
}

struct mf_halt mf_breakpoints_observe(struct mf_breakpoints *set, const struct mf_scene *scene,
				      const struct mf_trap *trap)
{
	struct mf_halt halt = { 0 };
	if (trap->kind == MF_TRAP_CODE) {
		halt.reason = observe_new_code(set, scene, trap);
		halt.kind = halt.reason ? MF_STOP_OTHER : MF_STOP_NONE;
		return halt;
	}
	bool is_stale = false;
	MF_EACH_PLACE(place, set)
		is_stale |= trap->address - place->bytecode < (uint64_t)place->flow.units * MF_UNIT_SIZE &&
			    scene->ops->identify_code(scene->runtime, place->code) != place->identity;
	if (is_stale)
		mf_breakpoints_share_registers(set, scene);
	MF_EACH_PLACE(place, set)
		mf_arrivals_observe(&set->arrivals, scene, trap, place, &halt);
	mf_arrivals_settle(&set->arrivals, scene, trap);
	return halt;
}

int mf_breakpoints_note_stop(struct mf_breakpoints *set, const struct mf_halt *halt)
{
	int number = 0;
	mf_arrivals_note_stop(&set->arrivals, halt);
	MF_EACH(kept, &set->list) {
		MF_EACH(place, &(*kept)->places) {
			if (mf_place_note_stop(place, halt)) {
				(*kept)->shown.hits++;
				number = number ? number : (*kept)->shown.number;
			}
		}
	}
	return number;
}
