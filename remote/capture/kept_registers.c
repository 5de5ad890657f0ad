#include "capture/kept_registers.h"

// Of `size` bytes from the sp on.
static bool hash_stack(const struct mf_instant *instant, uint64_t size, uint64_t *ret)
{
	uint64_t sp = instant->thread.position.registers.value[MF_SP];
	const struct mf_window *window = instant->snapshot.windows.items;
	if (!instant->snapshot.windows_used || !mf_span_holds(window->span, sp) || size > window->span.end - sp)
		return false;
	*ret = mf_hash_bytes(window->bytes + (sp - window->span.start), size);
	return true;
}

void mf_keep_registers(struct mf_kept_registers *kept, const struct mf_instant *instant)
{
	struct mf_span known = instant->hints->known_stack;
	uint64_t sp = instant->thread.position.registers.value[MF_SP];
	uint64_t size = (mf_span_holds(known, sp) ? known.end : instant->thread.stack.end) - sp;
	if (instant->snapshot.windows_used)
		size = MF_MIN(size, instant->snapshot.windows.items[0].span.end - sp);
	kept->registers = instant->thread.position.registers;
	kept->stack_size = hash_stack(instant, size, &kept->stack_hash) ? size : 0;
}

// A leaf's return address is not on the stack, so an equal stack does not prove that its call is the same one.
static bool has_same_arguments(const struct mf_registers *kept, const struct mf_registers *now)
{
	MF_EACH_IN(number, mf_syscall_arguments)
		if (mf_register_known(now, *number) && now->value[*number] != kept->value[*number])
			return false;
	return true;
}

void mf_use_kept_registers(const struct mf_kept_registers *kept, struct mf_instant *instant)
{
	struct mf_registers *registers = &instant->thread.position.registers;
	uint64_t pc = registers->value[MF_PC];
	// A stop rewinds a call. Outside one, a later pc means that an instruction has run.
	uint64_t rewind = (uint64_t)(instant->thread.position.syscall != MF_NO_SYSCALL) * MF_SYSCALL_REWIND;
	uint64_t hash;
	if (!kept->stack_size || kept->registers.value[MF_SP] != registers->value[MF_SP] ||
	    pc - kept->registers.value[MF_PC] > rewind || !hash_stack(instant, kept->stack_size, &hash) ||
	    hash != kept->stack_hash || (MF_HAS_LINK_REGISTER && !has_same_arguments(&kept->registers, registers)))
		return;
	*registers = kept->registers;
	registers->value[MF_PC] = pc;
}
