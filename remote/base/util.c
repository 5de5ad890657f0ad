#include "base/util.h"

#include <fnmatch.h>

bool mf_matches_any(const char *text, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, text, 0) == 0)
			return true;
	return false;
}
