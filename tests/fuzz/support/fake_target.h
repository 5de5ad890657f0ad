// fake_target.h: a target with one stretch of memory and one file, both made of a fuzzer's input.
#pragma once

#include "target/target.h"

#define FAKE_MEMORY_START UINT64_C(0x10000)
#define FAKE_PID 1

struct fake_target {
	struct mf_target target; // first, so that the table's functions can find the rest
	const uint8_t *memory;	 // zeros fill up its last page
	size_t size;
	int fd; // starts empty, and is behind its one mapping and its perf map
};

void fake_target_init(struct fake_target *fake, const uint8_t *memory, size_t size);
void fake_target_append_to_file(struct fake_target *fake, const uint8_t *bytes, size_t size);
void fake_target_deinit(struct fake_target *fake);
