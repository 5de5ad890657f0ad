#include "target/code.h"

#include "arch/syscalls.h"

#define PATTERN_STRIDE 3 // two digits and a space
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

struct mf_code_copy mf_copy_code(struct mf_target *target, struct mf_span span)
{
	size_t size = mf_span_size(span);
	unsigned char *bytes = size && size <= MAX_CODE_COPY ? malloc(size) : NULL;
	if (bytes && mf_target_read(target, span.start, bytes, size))
		return (struct mf_code_copy){ span, bytes };
	free(bytes);
	return (struct mf_code_copy){ 0 };
}

long mf_syscall_before_restart(struct mf_target *target, const struct mf_position *position)
{
	unsigned char site[MF_SYSCALL_SITE_SIZE];
	if (position->syscall == SYS_restart_syscall &&
	    mf_target_read(target, position->registers.value[MF_PC] - sizeof site, site, sizeof site) &&
	    mf_syscall_restart(mf_syscall_made_at(site)) == MF_RESTARTS)
		return mf_syscall_made_at(site);
	return position->syscall;
}
