#include "runtime/fork_server.h"

#include <fnmatch.h>

bool mf_is_idle_fork_server(const char *file, const char *callers_file)
{
	return fnmatch("*/selectors.py", file, 0) == 0 &&
	       fnmatch("*/multiprocessing/forkserver.py", callers_file, 0) == 0;
}
