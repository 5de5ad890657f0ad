// readers.h: a reader for each kind of saved file. Each fills in the reading's profile, or fails the reading.
#pragma once

#include "saved/reading.h"

// The text is UTF-8, and is cut into pieces where it lies.
void read_folded(struct reading *reading, char *text);
void read_pprof(struct reading *reading, const unsigned char *bytes, size_t size);
