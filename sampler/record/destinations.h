// destinations.h: gives each -o its format, and checks that the outputs fit the other options.
#pragma once

#include "record/options.h"

// `last_asked` is the format of a -f that no -o has followed, or NULL. Ends the program on bad usage.
void destinations_settle(struct options *options, const struct format *last_asked);
