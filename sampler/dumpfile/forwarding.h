// forwarding.h: writes JSON dumps so that they survive a launcher, which mixes the output of its tasks.
#pragma once

#include "dump/dump.h"

#include <stdio.h>

// Whether our environment shows that a launcher started us as one of several tasks.
bool forwarding_is_one_of_several_tasks(void);
// Whether to write pieces to the standard output. Only `may_choose` lets us do so without the user's asking.
bool forwarding_needs_pieces(bool may_choose);

// Leaves a failure to write in the stream's error flag.
void forwarding_write_dump(FILE *stream, struct dump *dump, bool in_pieces);
