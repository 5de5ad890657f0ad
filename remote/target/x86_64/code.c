#include "target/x86_64/code.h"

#include "arch/x86_64/instruction.h"

#define CALL_RELATIVE 0xe8
#define CALL_RELATIVE_LENGTH 5
#define CALL_INDIRECT 0xff
#define MAX_CALL_INDIRECT_LENGTH 7
// The ModRM byte after CALL_INDIRECT.
#define MODRM_MODE(byte) ((byte) >> 6)
#define MODRM_OPERATION(byte) ((byte) >> 3 & 7)
#define MODRM_OPERAND(byte) ((byte)&7)
#define OPERATION_CALL 2
#define OPERAND_HAS_SIB 4
#define OPERAND_HAS_NO_BASE 5
enum modrm_mode { MODE_MEMORY, MODE_OFFSET8, MODE_OFFSET32, MODE_REGISTER };

#define JUMP_RELATIVE 0xe9
#define JUMP_SHORT 0xeb
#define REPEAT_PREFIX 0xf3 // which endbr64 starts with
#define TWO_BYTE_OPCODE 0x0f
#define CONDITIONAL_JUMP 0x80
#define CONDITION_BITS 0x0f
#define JUMP_THROUGH_SLOT "ff 25 .. .. .. .."
#define CALL_THROUGH_SLOT "ff 15 .. .. .. .."
#define BOUND_PREFIX "f2"

#define MOVE_TO_MEMORY 0x89
#define MOVE_FROM_MEMORY 0x8b
#define MOVE_VARIABLE_LENGTH 7 // REX, the opcode, ModRM and an offset from rip

#define MAX_GETTER_PROLOGUE 9		    // endbr64; push %rbp; mov %rsp,%rbp
#define LOAD_RAX "48 8b 05 .. .. .. .."	    // mov variable(%rip),%rax
#define LOAD_RDI "48 8b 3d .. .. .. .."	    // mov variable(%rip),%rdi
#define LOAD_ADDRESS "48 8d 05 .. .. .. .." // lea variable(%rip),%rax

static uint64_t relative_target(uint64_t next, const unsigned char *offset)
{
	return next + (uint64_t)(int64_t)mf_load_int32(offset);
}

uint64_t mf_code_operand(const struct mf_code_excerpt *excerpt, uint64_t address, const char *pattern)
{
	uint64_t next = address + mf_pattern_length(pattern);
	if (!mf_code_matches(excerpt, address, pattern))
		return 0;
	return relative_target(next, excerpt->bytes + (next - sizeof(int32_t) - excerpt->base));
}

uint64_t mf_getter_operand(struct mf_target *target, uint64_t function, enum mf_getter kind)
{
	static const char *const patterns[] = {
		[MF_RETURNS_VALUE] = LOAD_RAX,
		[MF_RETURNS_ADDRESS] = LOAD_ADDRESS,
		[MF_PASSES_VALUE_ON] = LOAD_RDI,
	};
	struct mf_snapshot code = { 0 };
	struct mf_code_excerpt excerpt;
	mf_snapshot_cache_present(&code, target);
	mf_code_excerpt_read(&excerpt, &code, function);
	mf_snapshot_free(&code);
	uint64_t operand = 0;
	for (uint64_t at = function; !operand && at <= function + MAX_GETTER_PROLOGUE; at++)
		operand = mf_code_operand(&excerpt, at, patterns[kind]);
	return operand;
}

// 0 if these bytes start no indirect call.
static size_t indirect_call_length(const unsigned char *code)
{
	unsigned modrm = code[1];
	if (code[0] != CALL_INDIRECT || MODRM_OPERATION(modrm) != OPERATION_CALL)
		return 0;
	unsigned mode = MODRM_MODE(modrm);
	bool has_sib = mode != MODE_REGISTER && MODRM_OPERAND(modrm) == OPERAND_HAS_SIB;
	bool has_no_base = mode == MODE_MEMORY && MODRM_OPERAND(has_sib ? code[2] : modrm) == OPERAND_HAS_NO_BASE;
	size_t offset_size = mode == MODE_OFFSET32 || has_no_base ? sizeof(int32_t) : mode == MODE_OFFSET8;
	return 2 + has_sib + offset_size;
}

uint64_t mf_skip_plt(struct mf_snapshot *code, uint64_t address)
{
	struct mf_code_excerpt excerpt;
	mf_code_excerpt_read(&excerpt, code, address);
	uint64_t at = address + (mf_code_matches(&excerpt, address, MF_ENDBR64) ? mf_pattern_length(MF_ENDBR64) : 0);
	uint64_t slot = mf_code_operand(&excerpt, at + mf_code_matches(&excerpt, at, BOUND_PREFIX), JUMP_THROUGH_SLOT);
	return slot ? mf_snapshot_word_or_zero(code, slot) : address;
}

bool mf_follows_call(struct mf_snapshot *code, uint64_t address, uint64_t *callee)
{
	const struct mf_mappings *mappings = &code->target->mappings;
	if (!mf_mappings_hold_code(mappings, address - 1))
		return false;
	// Generated code can start with a call, at the start of its mapping.
	unsigned char bytes[MAX_CALL_INDIRECT_LENGTH + 1] = { 0 };
	unsigned char *end = bytes + MAX_CALL_INDIRECT_LENGTH;
	size_t size = MAX_CALL_INDIRECT_LENGTH;
	while (size && !mf_snapshot_read(code, address - size, end - size, size))
		size--;

	uint64_t direct = relative_target(address, end - sizeof(int32_t));
	if (end[-CALL_RELATIVE_LENGTH] == CALL_RELATIVE && mf_mappings_hold_code(mappings, direct)) {
		if (callee)
			*callee = mf_skip_plt(code, direct);
		return true;
	}
	// Through the GOT, as with -fno-plt.
	bool is_through_slot =
		mf_bytes_match(end - mf_pattern_length(CALL_THROUGH_SLOT), MAX_CALL_INDIRECT_LENGTH, CALL_THROUGH_SLOT);
	if (callee)
		*callee = is_through_slot ? mf_snapshot_word_or_zero(code, direct) : 0;
	for (size_t length = 2; length <= MAX_CALL_INDIRECT_LENGTH; length++)
		if (indirect_call_length(end - length) == length)
			return true;
	return false;
}

bool mf_code_next_jump(const struct mf_code_copy *code, size_t *at, struct mf_jump *ret)
{
	while (*at + 1 + sizeof(int32_t) <= mf_span_size(code->span)) {
		const unsigned char *opcode = code->bytes + (*at)++;
		ret->conditional = opcode > code->bytes && opcode[-1] == TWO_BYTE_OPCODE &&
				   (*opcode & ~CONDITION_BITS) == CONDITIONAL_JUMP;
		if (ret->conditional || *opcode == JUMP_RELATIVE) {
			ret->next = code->span.start + *at + sizeof(int32_t);
			ret->target = relative_target(ret->next, opcode + 1);
			return true;
		}
	}
	return false;
}

static bool next_instruction(const struct mf_code_copy *code, size_t *at, struct mf_decoded *ret)
{
	size_t size = mf_span_size(code->span);
	while (*at < size && !mf_decode(code->bytes + *at, size - *at, ret))
		++*at;
	if (*at >= size)
		return false;
	*at += ret->length;
	return true;
}

bool mf_code_next_true_jump(const struct mf_code_copy *code, size_t *at, struct mf_jump *ret)
{
	struct mf_decoded found;
	while (next_instruction(code, at, &found)) {
		ret->conditional = found.map == MF_MAP_0F && (found.opcode & ~CONDITION_BITS) == CONDITIONAL_JUMP;
		if (ret->conditional || (found.map == MF_MAP_ONE_BYTE && found.opcode == JUMP_RELATIVE)) {
			ret->next = code->span.start + *at;
			ret->target = relative_target(ret->next, code->bytes + *at - sizeof(int32_t));
			return true;
		}
	}
	return false;
}

bool mf_code_next_call(const struct mf_code_copy *code, size_t *at, uint64_t *ret)
{
	struct mf_decoded found;
	while (next_instruction(code, at, &found)) {
		*ret = code->span.start + *at;
		if (found.map == MF_MAP_ONE_BYTE &&
		    (found.opcode == CALL_RELATIVE || (found.opcode == CALL_INDIRECT && found.reg == OPERATION_CALL)))
			return true;
	}
	return false;
}

bool mf_code_next_variable(const struct mf_code_copy *code, size_t *at, uint64_t *ret)
{
	struct mf_decoded found;
	while (next_instruction(code, at, &found)) {
		if (found.map != MF_MAP_ONE_BYTE || !found.is_wide || found.length != MOVE_VARIABLE_LENGTH ||
		    (found.opcode != MOVE_TO_MEMORY && found.opcode != MOVE_FROM_MEMORY))
			continue;
		const unsigned char *offset = code->bytes + *at - sizeof(int32_t);
		*ret = relative_target(code->span.start + *at, offset);
		if (MODRM_MODE(offset[-1]) == MODE_MEMORY && MODRM_OPERAND(offset[-1]) == OPERAND_HAS_NO_BASE)
			return true;
	}
	return false;
}

// This is asked of thousands of functions in each dump, so a first byte turns most of them away.
uint64_t mf_code_first_jump(const struct mf_code_copy *code)
{
	size_t size = mf_span_size(code->span);
	if (!size || (*code->bytes != JUMP_RELATIVE && *code->bytes != JUMP_SHORT && *code->bytes != REPEAT_PREFIX))
		return 0;
	size_t at = mf_bytes_match(code->bytes, size, MF_ENDBR64) ? mf_pattern_length(MF_ENDBR64) : 0;
	struct mf_decoded first;
	if (!mf_decode(code->bytes + at, size - at, &first) || first.map != MF_MAP_ONE_BYTE ||
	    (first.opcode != JUMP_RELATIVE && first.opcode != JUMP_SHORT))
		return 0;
	return code->span.start + at + first.length + (uint64_t)first.immediate;
}

uint64_t mf_return_address_at_entry(struct mf_target *target, const struct mf_registers *registers)
{
	uint64_t address;
	return mf_target_read(target, registers->value[MF_SP], &address, sizeof address) ? address : 0;
}
