// lock_frames.h: what the threads' Python frames tell of the locks that are waited for: their names and holders.
//
// This is read after the hold, so that it costs the target nothing. The runtime uses only those frames that a thread
// still has since then.
#pragma once

#include "diagnose/finding.h"

// Adds to each finding's `lock`, and sets its `holder`. Each finding's `result` must be set.
void mf_read_lock_frames(struct mf_program *program, struct mf_snapshot *memory, struct mf_findings *findings,
			 struct mf_pool *texts);
