#include "arch/faults.h"

#include "arch/aarch64/accesses.h"

#include <string.h>

// Records follow the registers, each with such a header. <asm/sigcontext.h> has them, but clashes with musl's headers.
struct record {
	uint32_t magic, size;
};

#define SYNDROME_MAGIC 0x45535201
#define CLASS_SHIFT 26
#define CLASS_MASK 0x3f
enum { INSTRUCTION_ABORT = 0x20, DATA_ABORT = 0x24 };

// 0 if no fault has raised a signal in this thread.
static uint64_t find_syndrome(const mcontext_t *context)
{
	const unsigned char *records = (const unsigned char *)context->__reserved;
	struct record record = { 0 };
	uint64_t syndrome = 0;
	for (size_t at = 0; at + sizeof record + sizeof syndrome <= sizeof context->__reserved; at += record.size) {
		memcpy(&record, records + at, sizeof record);
		if (record.magic == SYNDROME_MAGIC)
			memcpy(&syndrome, records + at + sizeof record, sizeof syndrome);
		if (syndrome || !record.size)
			break;
	}
	return syndrome;
}

// The syndrome and the address are those of the thread's last fault that raised a signal, which may be long past. So
// the interrupted instruction must be one that uses this address.
bool mf_context_fault_address(const mcontext_t *context, uint64_t code, uint64_t *ret)
{
	struct mf_registers registers = { .value[MF_SP] = context->sp, .known = MF_ALL_REGISTERS };
	memcpy(registers.value, context->regs, sizeof context->regs);
	uint64_t class = find_syndrome(context) >> CLASS_SHIFT & CLASS_MASK;
	uint64_t address = context->fault_address;
	bool is_current = class == DATA_ABORT ?
				  mf_span_holds(mf_memory_accessed_by((uint32_t)code, &registers, false), address) :
				  class == INSTRUCTION_ABORT && address == context->pc;
	if (is_current)
		*ret = address;
	return is_current;
}
