// no_debuginfod.c: takes the place of remote/elf/debuginfod.c, which loads a shared library.
#include "elf/debuginfod.h"

bool mf_debuginfod_fetch(bool *has_given_up, const char *build_id, struct mf_notices *notices, struct mf_image *ret)
{
	if (mf_debuginfod_is_wanted())
		mf_notice(notices, "DEBUGINFOD_URLS is set, but this static program does not fetch debug files");
	return false;
}
