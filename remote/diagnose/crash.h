// crash.h: what a frozen target's memory says of why it died.
#pragma once

#include "instant/instant.h"

// What glibc printed before it last called abort; or NULL.
const char *mf_read_abort_message(struct mf_program *program, struct mf_pool *texts);
// For a thread that died of a signal that its own handler had raised again, as faulthandler does. The kernel then
// records no fault, so this fills in the address of the one that the handler was called for.
void mf_recover_fault_address(struct mf_target *target, const struct mf_instant *instant, struct mf_thread *thread);
