// code.h: what can be told of the target's code without a disassembler.
// A pattern is bytes in hexadecimal with a space between them; ".." matches any byte.
#pragma once

#include "arch/registers.h"
#include "target/snapshot.h"

#define MF_CODE_EXCERPT_REACH 128

// The code on either side of an address.
struct mf_code_excerpt {
	struct mf_span span;
	uint64_t base; // of `bytes`
	unsigned char bytes[2 * MF_CODE_EXCERPT_REACH];
};

void mf_code_excerpt_read(struct mf_code_excerpt *excerpt, struct mf_snapshot *code, uint64_t address);
size_t mf_pattern_length(const char *pattern);
bool mf_bytes_match(const unsigned char *bytes, size_t size, const char *pattern);
bool mf_code_matches(const struct mf_code_excerpt *excerpt, uint64_t address, const char *pattern);

// What a function does with a static variable, when that is all the function does.
enum mf_getter { MF_RETURNS_VALUE, MF_RETURNS_ADDRESS, MF_PASSES_VALUE_ON };

// The address of the getter's variable, which a stripped file has no symbol for; 0 if the function is not of that kind.
uint64_t mf_getter_operand(struct mf_target *target, uint64_t function, enum mf_getter kind);

// Whether `address` is in executable memory and comes right after a call. `callee`, which may be NULL, gets where the
// call leads, past any PLT entry or slot, or 0 if a register decides where.
bool mf_follows_call(struct mf_snapshot *code, uint64_t address, uint64_t *callee);
// `address`, or where the PLT entry that stands there leads.
uint64_t mf_skip_plt(struct mf_snapshot *code, uint64_t address);

// For a thread at the first instruction of a function. 0 if it cannot be read.
uint64_t mf_return_address_at_entry(struct mf_target *target, const struct mf_registers *registers);

// Whether the next few instructions, with no jump among them, store a register's present value at `address` on the
// stack. Only a CPU with MF_PUBLISHES_FRAMES_EARLY defines this.
bool mf_is_about_to_store(struct mf_target *target, const struct mf_registers *registers, uint64_t address,
			  uint64_t *ret);

// A copy of a stretch of code.
struct mf_code_copy {
	struct mf_span span;
	unsigned char *bytes; // to be freed; NULL if the stretch is too long or cannot be read
};

struct mf_code_copy mf_copy_code(struct mf_target *target, struct mf_span span);

struct mf_jump {
	uint64_t next, target; // `next` follows the jump
	bool conditional;
};

// Steps through the jumps that are long enough to leave a function, in code that a compiler made and that starts with
// an instruction. Start with *at = 0.
bool mf_code_next_true_jump(const struct mf_code_copy *code, size_t *at, struct mf_jump *ret);
// Likewise through the calls, of which it gives the return addresses.
bool mf_code_next_call(const struct mf_code_copy *code, size_t *at, uint64_t *ret);
// Likewise through the static variables of a word's size that are loaded or stored.
bool mf_code_next_variable(const struct mf_code_copy *code, size_t *at, uint64_t *ret);
// Where the code goes if the first thing that it does is to jump; else 0.
uint64_t mf_code_first_jump(const struct mf_code_copy *code);
