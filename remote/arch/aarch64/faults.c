#include "arch/faults.h"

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

// The syndrome and the address are those of the thread's last fault that raised a signal, which may be long past. An
// access that faults has its address in a register, though, or at a small offset from one.
bool mf_context_fault_address(const mcontext_t *context, uint64_t *ret)
{
	const uint64_t largest_offset = 0x10000;
	uint64_t class = find_syndrome(context) >> CLASS_SHIFT & CLASS_MASK;
	uint64_t address = context->fault_address;
	bool is_current = class == INSTRUCTION_ABORT && address == context->pc;
	for (size_t i = 0; class == DATA_ABORT && i <= sizeof context->regs / sizeof *context->regs; i++) {
		uint64_t base = i < sizeof context->regs / sizeof *context->regs ? context->regs[i] : context->sp;
		is_current |= address - base + largest_offset <= 2 * largest_offset;
	}
	if (is_current)
		*ret = address;
	return is_current;
}
