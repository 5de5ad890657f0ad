// relocate.h: links a relocatable image that a JIT has placed, by giving its sections their addresses.
#pragma once

#include "elf/image.h"

// Afterwards the image's symbols, unwind information and DWARF hold the target's addresses. An image that is not
// relocatable is left alone. The image must be in memory.
void mf_image_relocate(struct mf_image *image);
