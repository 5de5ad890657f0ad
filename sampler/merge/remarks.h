// remarks.h: the lines under a group's own, and the stacks that they speak of. The texts are not escaped.
#pragma once

#include "merge/places.h"

struct remarks {
	LIST(char *) lines;
	LIST(struct place *) places; // the most telling first
};
