#include "unwind/x86_64_code.h"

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

void mf_code_view_read(struct mf_code_view *view, struct mf_target *target, uint64_t address)
{
	// Either neighbouring page may be missing.
	view->base = address - MF_CODE_VIEW_REACH;
	uint64_t split = MF_MAX(view->base, mf_page_start(address));
	size_t before = split - view->base;
	struct mf_read reads[] = {
		{ .address = view->base, .size = before, .buffer = view->bytes },
		{ .address = split, .size = sizeof view->bytes - before, .buffer = view->bytes + before },
	};
	view->span = (struct mf_span){ 0 };
	if (address < MF_CODE_VIEW_REACH)
		return;
	target->ops->read(target, reads, MF_COUNT(reads));
	view->span = (struct mf_span){ reads[0].done == before ? view->base : split, split + reads[1].done };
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
		if (*pattern != '.' && bytes[i] != strtoul(pattern, NULL, 16))
			return false;
	return true;
}

bool mf_code_matches(const struct mf_code_view *view, uint64_t address, const char *pattern)
{
	return mf_span_holds(view->span, address) &&
	       mf_bytes_match(view->bytes + (address - view->base), view->span.end - address, pattern);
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

bool mf_follows_call(struct mf_target *target, uint64_t address, uint64_t callee)
{
	const struct mf_mapping *mapping = mf_mappings_find(&target->mappings, address - 1);
	unsigned char code[MAX_CALL_INDIRECT_LENGTH + 1] = { 0 };
	if (!mapping || !mapping->executable ||
	    !mf_target_read(target, address - MAX_CALL_INDIRECT_LENGTH, code, MAX_CALL_INDIRECT_LENGTH))
		return false;
	const unsigned char *end = code + MAX_CALL_INDIRECT_LENGTH;
	for (size_t length = 2; !callee && length <= MAX_CALL_INDIRECT_LENGTH; length++)
		if (indirect_call_length(end - length) == length)
			return true;
	return end[-CALL_RELATIVE_LENGTH] == CALL_RELATIVE &&
	       (!callee || address + (uint64_t)(int64_t)mf_load_int32(end - sizeof(int32_t)) == callee);
}
