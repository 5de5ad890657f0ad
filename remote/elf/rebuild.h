// rebuild.h: an ELF image from the target's memory, for a file that we cannot open, as after an upgrade.
#pragma once

#include "elf/image.h"
#include "target/target.h"

// `header` is where the start of the file is mapped. The image has the exported symbols, the unwind information and
// the build id.
bool mf_rebuild_image(struct mf_target *target, uint64_t header, struct mf_image *ret);
