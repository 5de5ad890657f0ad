// faults.h: what the context that the kernel saves for a signal handler says of a fault.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/ucontext.h>

// The address whose use raised the SIGSEGV or SIGBUS that is being handled. False if the signal had another cause.
// `code` is the word at the context's pc, or 0 if that cannot be read.
bool mf_context_fault_address(const mcontext_t *context, uint64_t code, uint64_t *ret);
