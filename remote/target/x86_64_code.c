#include "target/x86_64_code.h"

#define PATTERN_STRIDE 3 // two digits and a space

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
#define TWO_BYTE_OPCODE 0x0f
#define CONDITIONAL_JUMP 0x80
#define CONDITION_BITS 0x0f
#define JUMP_THROUGH_SLOT "ff 25 .. .. .. .."
#define CALL_THROUGH_SLOT "ff 15 .. .. .. .."
#define BOUND_PREFIX "f2"

#define MAX_GETTER_PROLOGUE 9 // endbr64; push %rbp; mov %rsp,%rbp
#define MAX_CODE_COPY (4 * MF_MIB)

void mf_code_view_read(struct mf_code_view *view, struct mf_snapshot *code, uint64_t address)
{
	// Either neighbouring page may be missing.
	view->base = address - MF_CODE_VIEW_REACH;
	view->span = (struct mf_span){ 0 };
	struct mf_span whole = { view->base, address + MF_CODE_VIEW_REACH };
	struct mf_span own = { MF_MAX(whole.start, mf_page_start(address)),
			       MF_MIN(whole.end, mf_page_start(address) + MF_PAGE_SIZE) };
	if (address < MF_PAGE_SIZE || own.end < own.start)
		return;
	if (mf_snapshot_read(code, whole.start, view->bytes, sizeof view->bytes))
		view->span = whole;
	else if (mf_snapshot_read(code, own.start, view->bytes + (own.start - view->base), mf_span_size(own)))
		view->span = own;
}

static unsigned hex_digit(char digit)
{
	return (unsigned)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
}

size_t mf_pattern_length(const char *pattern)
{
	return (strlen(pattern) + 1) / PATTERN_STRIDE;
}

bool mf_bytes_match(const unsigned char *bytes, size_t size, const char *pattern)
{
	size_t length = mf_pattern_length(pattern);
	if (length > size)
		return false;
	for (size_t i = 0; i < length; i++, pattern += PATTERN_STRIDE)
		if (*pattern != '.' && bytes[i] != (hex_digit(pattern[0]) << 4 | hex_digit(pattern[1])))
			return false;
	return true;
}

bool mf_code_matches(const struct mf_code_view *view, uint64_t address, const char *pattern)
{
	return mf_span_holds(view->span, address) &&
	       mf_bytes_match(view->bytes + (address - view->base), view->span.end - address, pattern);
}

static uint64_t relative_target(uint64_t next, const unsigned char *offset)
{
	return next + (uint64_t)(int64_t)mf_load_int32(offset);
}

uint64_t mf_code_operand(const struct mf_code_view *view, uint64_t address, const char *pattern)
{
	uint64_t next = address + mf_pattern_length(pattern);
	if (!mf_code_matches(view, address, pattern))
		return 0;
	return relative_target(next, view->bytes + (next - sizeof(int32_t) - view->base));
}

uint64_t mf_getter_operand(struct mf_target *target, uint64_t function, const char *pattern)
{
	struct mf_snapshot code = { 0 };
	struct mf_code_view view;
	mf_snapshot_renew(&code, target);
	mf_code_view_read(&view, &code, function);
	mf_snapshot_free(&code);
	uint64_t operand = 0;
	for (uint64_t at = function; !operand && at <= function + MAX_GETTER_PROLOGUE; at++)
		operand = mf_code_operand(&view, at, pattern);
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
	struct mf_code_view view;
	mf_code_view_read(&view, code, address);
	uint64_t at = address + (mf_code_matches(&view, address, MF_ENDBR64) ? mf_pattern_length(MF_ENDBR64) : 0);
	uint64_t slot = mf_code_operand(&view, at + mf_code_matches(&view, at, BOUND_PREFIX), JUMP_THROUGH_SLOT);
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

struct mf_code_copy mf_copy_code(struct mf_target *target, struct mf_span span)
{
	size_t size = mf_span_size(span);
	unsigned char *bytes = size && size <= MAX_CODE_COPY ? malloc(size) : NULL;
	if (bytes && mf_target_read(target, span.start, bytes, size))
		return (struct mf_code_copy){ span, bytes };
	free(bytes);
	return (struct mf_code_copy){ 0 };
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
