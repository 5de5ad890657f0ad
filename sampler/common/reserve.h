// reserve.h: memory that is set aside during a recording, so that the profile can be named and written even when
// memory has run out. The reserve counts against RLIMIT_AS and RLIMIT_DATA, but is not written, so it uses next to no
// RAM. Any thread may call these functions.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// In the order of release. The library gets a share of its own, since debug information can use any amount of memory.
enum reserve_share { RESERVE_FOR_LIBRARY, RESERVE_FOR_PROFILE, RESERVE_SHARES };

// Call on the main thread, before other threads start. Under a tight limit the reserve is smaller.
void reserve_set_aside(void);
// Grows the profile's share to hold `size` bytes more than its first size. A failure means that memory has run out.
void reserve_grow(size_t size);
// Hands the share to malloc, unless the share has been released before.
void reserve_release(enum reserve_share share);
// Call after a failed allocation. Notes that memory has run out, and releases the next share; false if none is left.
bool reserve_handle_failure(void);
bool reserve_memory_has_run_out(void);
