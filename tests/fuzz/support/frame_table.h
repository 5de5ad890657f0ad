// frame_table.h: a small .eh_frame, for seeds.
#pragma once

#include "seed.h"

#define FRAME_TABLE_CODE_SIZE 64

// It describes the code of that size which ends where the table begins, as a jitdump's does.
// `augmentation` is made of the letters z, P, L, R and S.
void seed_add_frame_table(struct seed *seed, const char *augmentation);
