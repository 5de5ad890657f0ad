// relocate.h: links a relocatable image that a JIT has placed, by giving its sections their addresses.
#pragma once

#include "elf/image.h"

// Afterwards its symbols, unwind information and DWARF hold the target's addresses. Other images are left alone.
// The image must be in memory.
void mf_image_relocate(struct mf_image *image);
