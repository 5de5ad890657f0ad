// heap_mutator.h: damages an input that is the fake target's memory. libFuzzer's own mutations insert and remove
// bytes, which would break every pointer at once, and seldom make a pointer to another object.
#pragma once

#include <stddef.h>
#include <stdint.h>

void mutate_heap(uint8_t *data, size_t size, unsigned seed);
