// follow_feed.h: what the fuzzers of a JIT's files share.
#pragma once

#include "jit/feed.h"

// Reads `data` as a file of that format, at once and as it grows, and requires the same code from both.
void follow_feed(const struct mf_feed_format *format, const uint8_t *data, size_t size);
