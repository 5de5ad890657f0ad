#include "target/code.h"

#define PATTERN_STRIDE 3 // two digits and a space
#define MAX_CODE_COPY (4 * MF_MIB)

void mf_code_excerpt_read(struct mf_code_excerpt *excerpt, struct mf_snapshot *code, uint64_t address)
{
	// Either neighbouring page may be missing.
	excerpt->base = address - MF_CODE_EXCERPT_REACH;
	excerpt->span = (struct mf_span){ 0 };
	struct mf_span whole = { excerpt->base, address + MF_CODE_EXCERPT_REACH };
	struct mf_span own = { MF_MAX(whole.start, mf_page_start(address)),
			       MF_MIN(whole.end, mf_page_start(address) + MF_PAGE_SIZE) };
	if (address < MF_PAGE_SIZE || own.end < own.start)
		return;
	if (mf_snapshot_read(code, whole.start, excerpt->bytes, sizeof excerpt->bytes))
		excerpt->span = whole;
	else if (mf_snapshot_read(code, own.start, excerpt->bytes + (own.start - excerpt->base), mf_span_size(own)))
		excerpt->span = own;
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

bool mf_code_matches(const struct mf_code_excerpt *excerpt, uint64_t address, const char *pattern)
{
	return mf_span_holds(excerpt->span, address) &&
	       mf_bytes_match(excerpt->bytes + (address - excerpt->base), excerpt->span.end - address, pattern);
}

struct mf_code_copy mf_copy_code(struct mf_target *target, struct mf_span span)
{
	size_t size = mf_span_size(span);
	unsigned char *bytes = size && size <= MAX_CODE_COPY ? mf_malloc(size) : NULL;
	if (bytes && mf_target_read(target, span.start, bytes, size))
		return (struct mf_code_copy){ span, bytes };
	free(bytes);
	return (struct mf_code_copy){ 0 };
}
