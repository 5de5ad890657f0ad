// causes.h: the words for what a thread waits for. The texts are to be freed, and are not escaped.
#pragma once

#include "common/list.h"

// "waits on 127.0.0.1:5432", "sleeps". `awaited` may be NULL.
char *cause_describe(enum mf_cause cause, const char *awaited);
