#include "arch/faults.h"

#define PAGE_FAULT 14
#define RESUME_FLAG 0x10000

// The trap and its address are those of the thread's last fault that raised a signal, which may be long past. But the
// CPU sets the resume flag for a fault, and not for a system call or between two instructions.
bool mf_context_fault_address(const mcontext_t *context, uint64_t code, uint64_t *ret)
{
	if (context->gregs[REG_TRAPNO] != PAGE_FAULT || !(context->gregs[REG_EFL] & RESUME_FLAG))
		return false;
	*ret = (uint64_t)context->gregs[REG_CR2];
	return true;
}
