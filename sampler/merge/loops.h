// loops.h: takes places that are lines of one spin loop for one place.
//
// One dump cannot show a loop, so this is a guess. Where it is unsure it leaves places apart, since a rank that differs
// must not be hidden.
#pragma once

#include "merge/places.h"

// Call it once, when all dumps have been added.
void loops_join(struct places *places);
// The place that stands for all of its loop.
struct place *loops_place(struct place *place);
