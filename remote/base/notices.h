// notices.h: what the user should be told, queued for the front end. A repeated notice is dropped.
#pragma once

#include "base/log.h"

struct mf_notices {
	MF_VEC(char *) all;
	size_t delivered;
	int shortage, shortage_told; // errno values, or 0
	struct mf_log log;	     // here, so that all code with the notices can log; each notice is logged too
};

MF_PRINTF(2) void mf_notice(struct mf_notices *notices, const char *format, ...);
// For mf_allocation_errno(). Needs no memory itself.
void mf_notice_shortage(struct mf_notices *notices, int errno_value);
const char *mf_notices_next(struct mf_notices *notices);
void mf_notices_free(struct mf_notices *notices);
