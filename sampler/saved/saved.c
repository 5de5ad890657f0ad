#include "saved/saved.h"

struct profile *saved_load(const char *const *paths, size_t count)
{
	cli_say("cannot read %s: saved profiles cannot be read yet", paths[0]);
	return NULL;
}
