// traps.h: the list of traps that the debugger is to set. Those who ask first get the debug registers.
#pragma once

#include "arch/registers.h"
#include "base/vec.h"
#include "runtime/flow.h"
#include "target/target.h"

struct mf_traps {
	MF_VEC(struct mf_trap) list;
	unsigned registers, used;
};

void mf_traps_clear(struct mf_traps *traps);
// False if no register is left. An empty field needs none, and nor does one that is watched in this way already.
bool mf_traps_watch(struct mf_traps *traps, struct mf_span field, enum mf_trap_kind kind);
// Does nothing for an address of 0.
void mf_traps_break(struct mf_traps *traps, uint64_t address);
// The trap that a thread with these registers has met. On some CPUs a debugger may have reported its neighbour.
struct mf_trap mf_traps_identify(const struct mf_traps *traps, const struct mf_trap *reported, struct mf_target *target,
				 const struct mf_registers *registers);

static inline struct mf_span mf_instruction_field(const struct mf_flow *flow, uint64_t bytecode, uint32_t at)
{
	uint64_t address = bytecode + (uint64_t)flow->list.items[at].unit * MF_UNIT_SIZE;
	return (struct mf_span){ address, address + MF_UNIT_SIZE };
}

static inline bool mf_trap_is_at(const struct mf_trap *trap, uint64_t address)
{
	return address && trap->address == address;
}
