#include "unwind/calls.h"

#include "target/x86_64/code.h"

#define SHORT_JUMP 0xeb
#define JUMP_INDIRECT 0xff
#define MODRM_OPERATION_BITS 0x38
#define OPERATION_JUMP 0x20

#define LOAD_ADDRESS 0x8d
#define MAX_LOAD_ADDRESS_LENGTH 8
enum { REX_W = 0x48, REX_R = 0x04 };
// ModRM without its register, and the SIB byte that rsp needs.
enum { RSP_OFFSET8 = 0x44, RSP_OFFSET32 = 0x84, RBP_OFFSET8 = 0x45, RBP_OFFSET32 = 0x85, SIB_RSP = 0x24 };

static bool has_short_or_indirect_jump(const struct mf_code_copy *code, struct mf_span function)
{
	for (size_t at = 0; at + 1 < mf_span_size(code->span); at++) {
		const unsigned char *bytes = code->bytes + at;
		if ((bytes[0] == SHORT_JUMP &&
		     code->span.start + at + 2 + (uint64_t)(int8_t)bytes[1] == function.start) ||
		    (bytes[0] == JUMP_INDIRECT && (bytes[1] & MODRM_OPERATION_BITS) == OPERATION_JUMP))
			return true;
	}
	return false;
}

bool mf_may_jump_to(struct mf_walker *walker, struct mf_span forwarder, struct mf_span function)
{
	struct mf_code_copy code = mf_copy_code(walker->modules->target, forwarder);
	bool found = mf_span_size(forwarder) <= MF_MAX_FORWARDER_SIZE && has_short_or_indirect_jump(&code, function);
	struct mf_jump jump;
	for (size_t at = 0; !found && mf_code_next_jump(&code, &at, &jump);)
		found = mf_span_holds(function, jump.target) ||
			(!mf_span_holds(forwarder, jump.target) && mf_modules_find(walker->modules, jump.target) &&
			 mf_skip_plt(&walker->code, jump.target) == function.start);
	free(code.bytes);
	return found;
}

// Decodes "lea offset(%rsp or %rbp),%register".
static bool decode_load_address(const unsigned char *code, unsigned *base, int64_t *offset)
{
	unsigned operand = code[2] & ~(unsigned)MODRM_OPERATION_BITS;
	if ((code[0] & ~REX_R) != REX_W || code[1] != LOAD_ADDRESS)
		return false;
	bool by_rsp = (operand == RSP_OFFSET8 || operand == RSP_OFFSET32) && code[3] == SIB_RSP;
	const unsigned char *displacement = code + 3 + by_rsp;
	*base = by_rsp ? MF_RSP : MF_RBP;
	*offset =
		operand == RSP_OFFSET8 || operand == RBP_OFFSET8 ? (int8_t)*displacement : mf_load_int32(displacement);
	return by_rsp || operand == RBP_OFFSET8 || operand == RBP_OFFSET32;
}

bool mf_next_local_address(struct mf_walker *walker, struct mf_span function, size_t length, size_t *at,
			   uint64_t *distance)
{
	unsigned char code[MAX_LOAD_ADDRESS_LENGTH];
	while (*at < MF_MIN(mf_span_size(function), length) &&
	       mf_snapshot_read(&walker->code, function.start + *at, code, sizeof code)) {
		uint64_t address = function.start + (*at)++;
		unsigned base;
		int64_t offset;
		const struct mf_rule *rule =
			decode_load_address(code, &base, &offset) ? mf_walker_rule(walker, address) : NULL;
		if (mf_has_plain_frame(rule) && rule->cfa.base == base && rule->cfa.offset > offset) {
			*distance = (uint64_t)(rule->cfa.offset - offset);
			return true;
		}
	}
	return false;
}
