// x86_64_code.h: what can be told of the target's code without a disassembler.
// A pattern is bytes in hexadecimal with a space between them; ".." matches any byte.
#pragma once

#include "target/snapshot.h"

#define MF_CODE_VIEW_REACH 128
#define MF_ENDBR64 "f3 0f 1e fa "
#define MF_SET_FRAME_POINTER "48 89 e5" // mov %rsp,%rbp

// The code on either side of an address.
struct mf_code_view {
	struct mf_span span;
	uint64_t base; // of `bytes`
	unsigned char bytes[2 * MF_CODE_VIEW_REACH];
};

void mf_code_view_read(struct mf_code_view *view, struct mf_snapshot *code, uint64_t address);
size_t mf_pattern_length(const char *pattern);
bool mf_bytes_match(const unsigned char *bytes, size_t size, const char *pattern);
bool mf_code_matches(const struct mf_code_view *view, uint64_t address, const char *pattern);
// What an instruction that matches `pattern` and ends in an offset from rip refers to; 0 if there is none.
uint64_t mf_code_operand(const struct mf_code_view *view, uint64_t address, const char *pattern);
// Likewise for a function that does no more than that instruction, perhaps after setting up a frame.
uint64_t mf_getter_operand(struct mf_target *target, uint64_t function, const char *pattern);

// Whether `address` is in executable memory and comes right after a call. `callee` may be NULL. It gets where
// the call leads, past any PLT entry or slot, and 0 if a register decides that.
bool mf_follows_call(struct mf_snapshot *code, uint64_t address, uint64_t *callee);
// `address`, or where the PLT entry that stands there leads.
uint64_t mf_skip_plt(struct mf_snapshot *code, uint64_t address);

// A copy of a stretch of code.
struct mf_code_copy {
	struct mf_span span;
	unsigned char *bytes; // to be freed; NULL if it is too long or cannot be read
};

struct mf_code_copy mf_copy_code(struct mf_target *target, struct mf_span span);

struct mf_jump {
	uint64_t next, target; // `next` follows the jump
	bool conditional;
};

// Steps through all that looks like a jump with a 32-bit offset. Start with *at = 0.
bool mf_code_next_jump(const struct mf_code_copy *code, size_t *at, struct mf_jump *ret);
