// record_size.h: the limit on the text of one dump, and on one line of a file.
#pragma once

#include <stddef.h>

#define RECORDS_MAX_MIB 256
#define RECORDS_MAX_SIZE ((size_t)RECORDS_MAX_MIB << 20)
