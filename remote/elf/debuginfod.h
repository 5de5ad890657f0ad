// debuginfod.h: debug files from the servers that DEBUGINFOD_URLS names. If it is unset, nothing is loaded or asked.
#pragma once

#include "base/notices.h"
#include "elf/image.h"

#include <stdlib.h>
#include <string.h>

static inline bool mf_debuginfod_is_wanted(void)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	return servers && servers[strspn(servers, " ")];
}

// `build_id` is in hexadecimal.
bool mf_debuginfod_fetch(bool *has_given_up, const char *build_id, struct mf_notices *notices, struct mf_image *ret);
