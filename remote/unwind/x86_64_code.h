// x86_64_code.h: matching byte patterns against the target's code.
// A pattern is bytes in hexadecimal with a space between them; ".." matches any byte.
#pragma once

#include "target/target.h"

#define MF_CODE_VIEW_REACH 128

// The code on either side of an address.
struct mf_code_view {
	struct mf_span span;
	uint64_t base; // of `bytes`
	unsigned char bytes[2 * MF_CODE_VIEW_REACH];
};

void mf_code_view_read(struct mf_code_view *view, struct mf_target *target, uint64_t address);
size_t mf_pattern_length(const char *pattern);
bool mf_bytes_match(const unsigned char *bytes, size_t size, const char *pattern);
bool mf_code_matches(const struct mf_code_view *view, uint64_t address, const char *pattern);
// Whether `address` is in executable memory and comes right after a call: a direct one of `callee`, unless that is 0.
bool mf_follows_call(struct mf_target *target, uint64_t address, uint64_t callee);
