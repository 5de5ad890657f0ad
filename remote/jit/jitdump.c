// jitdump.c: jit-PID.dump, perf's binary format. The JIT maps a page of the file, so the mappings give its path.
#include "base/cursor.h"
#include "jit/feed.h"

#include <errno.h>
#include <stdio.h>

#define MAGIC 0x4a695444
enum { HEADER_TOTAL_SIZE = 8, HEADER_PADDING = 16, HEADER_SIZE = 40 };
enum { RECORD_TOTAL_SIZE = 4, RECORD_PREFIX_SIZE = 16 };
enum { CODE_LOAD, CODE_MOVE, DEBUG_INFO, CODE_CLOSE, UNWINDING_INFO };
#define SAME_FILE "\xff"

// V8 signs the header's padding, and shifts its lines' addresses to where perf puts code in an ELF file.
#define V8_PADDING 0xdeadbeef
#define V8_LINE_SHIFT 0x40

struct state {
	bool has_header;
	uint64_t line_shift;
	// Lines and unwind information come before the code that they describe.
	struct mf_jit_details *coming;
	uint64_t lines_are_for;
	unsigned char *eh_frame;
	size_t eh_frame_size;
};

static int open_dump(struct mf_target *target, pid_t inner_pid, char path[PATH_MAX])
{
	char name[sizeof "jit-2147483647.dump"];
	snprintf(name, sizeof name, "jit-%d.dump", inner_pid);
	MF_EACH(mapping, &target->mappings.list) {
		if (mapping->inode && strcmp(basename(mapping->path), name) == 0) {
			snprintf(path, PATH_MAX, "%s", mapping->path);
			return target->ops->open_mapped_file(target, mapping);
		}
	}
	errno = ENOENT;
	return -1;
}

static void release(void *opaque)
{
	struct state *state = opaque;
	mf_jit_details_release(state->coming);
	free(state->eh_frame);
	state->coming = NULL;
	state->eh_frame = NULL;
}

static uint64_t consume_word(struct mf_cursor *record)
{
	return mf_cursor_unsigned(record, sizeof(uint64_t));
}

static bool add_file(struct mf_jit_details *details, const char *file, size_t *offset)
{
	if (details->files.count && (strcmp(file, SAME_FILE) == 0 || strcmp(file, details->files.items + *offset) == 0))
		return true;
	size_t size = strlen(file) + 1;
	*offset = details->files.count;
	if (!mf_vec_reserve(&details->files, *offset + size))
		return false;
	memcpy(details->files.items + *offset, file, size);
	details->files.count += size;
	return true;
}

static void read_lines(struct state *state, struct mf_cursor *record)
{
	mf_jit_details_release(state->coming);
	struct mf_jit_details *details = state->coming = mf_jit_details_create();
	state->lines_are_for = consume_word(record);
	struct mf_jit_line line = { 0 };
	for (uint64_t left = consume_word(record); details && left > 0; left--) {
		line.span.start = consume_word(record) - state->line_shift;
		line.line = (int)mf_cursor_signed(record, sizeof(int32_t));
		mf_cursor_unsigned(record, sizeof(uint32_t)); // the discriminator
		const char *file = mf_cursor_string(record);
		if (record->failed || !add_file(details, file, &line.file))
			break;
		// Each line holds until the next line starts.
		line.span.end = UINT64_MAX;
		if (details->lines.count)
			details->lines.items[details->lines.count - 1].span.end = line.span.start;
		if (!mf_vec_push(&details->lines, line))
			break;
	}
	// Node.js 20 writes freed memory for file names, with NULs that put the entries out of step.
	if (details && (record->failed || record->size - record->position >= MF_WORD))
		details->lines.count = 0;
}

// Against the specification, writers put .eh_frame before its header. A header alone asks for frame pointers.
static void read_eh_frame(struct state *state, struct mf_cursor *record)
{
	uint64_t size = consume_word(record);
	uint64_t header_size = consume_word(record);
	consume_word(record); // how much of the table is mapped
	free(state->eh_frame);
	state->eh_frame = NULL;
	if (record->failed || size > record->size - record->position || header_size >= size)
		return;
	state->eh_frame_size = size - header_size;
	state->eh_frame = mf_malloc(state->eh_frame_size);
	if (state->eh_frame)
		memcpy(state->eh_frame, record->data + record->position, state->eh_frame_size);
}

static void load_code(struct mf_feed *feed, struct mf_cursor *record)
{
	struct state *state = feed->state;
	consume_word(record); // the pid and tid
	consume_word(record); // vma
	uint64_t start = consume_word(record);
	uint64_t size = consume_word(record);
	consume_word(record); // the index
	const char *name = mf_cursor_string(record);

	struct mf_jit_details *details = state->lines_are_for == start ? state->coming : NULL;
	if (state->eh_frame && !details) {
		mf_jit_details_release(state->coming);
		details = state->coming = mf_jit_details_create();
	}
	// The offsets in .eh_frame count as if the table followed the code.
	if (state->eh_frame && details) {
		mf_cfi_adopt(&details->cfi, state->eh_frame, state->eh_frame_size,
			     start + ((size + MF_WORD - 1) & ~(MF_WORD - 1)), NULL, 0);
		state->eh_frame = NULL;
	}
	if (!record->failed)
		mf_layer_add(&feed->layer,
			     mf_jit_code_create((struct mf_span){ start, start + size }, name, strlen(name), details));
	release(state);
}

static void move_code(struct mf_feed *feed, struct mf_cursor *record)
{
	consume_word(record); // the pid and tid
	consume_word(record); // vma
	uint64_t from = consume_word(record);
	uint64_t to = consume_word(record);
	uint64_t size = consume_word(record);
	struct mf_jit_code *old = record->failed ? NULL : mf_layer_find(&feed->layer, from);
	if (!old || old->span.start != from)
		return;
	struct mf_jit_code *moved =
		mf_jit_code_create((struct mf_span){ to, to + size }, old->name, strlen(old->name), old->details);
	if (moved)
		moved->bias = old->bias + (to - from);
	mf_layer_remove(&feed->layer, old);
	mf_layer_add(&feed->layer, moved);
}

static size_t give_up(struct mf_feed *feed, uint64_t offset, bool is_too_large)
{
	if (is_too_large)
		mf_notice(feed->notices,
			  "%s is damaged at byte %zu, or has a record there of more than %zu MB, so code that it lists "
			  "later has no names",
			  feed->path, feed->offset + offset, MF_MAX_FEED_RECORD / MF_MIB);
	else
		mf_notice(feed->notices, "%s is damaged at byte %zu, so code that it lists later has no names",
			  feed->path, feed->offset + offset);
	feed->damaged = true;
	return offset;
}

static size_t parse_header(struct mf_feed *feed, const unsigned char *bytes, size_t size)
{
	struct state *state = feed->state;
	if (size < HEADER_SIZE)
		return 0;
	uint32_t total_size = (uint32_t)mf_load_int32(bytes + HEADER_TOTAL_SIZE);
	if (mf_load_int32(bytes) != MAGIC || total_size < HEADER_SIZE || total_size > MF_MAX_FEED_RECORD)
		return give_up(feed, 0, false);
	state->has_header = total_size <= size;
	state->line_shift = (uint32_t)mf_load_int32(bytes + HEADER_PADDING) == V8_PADDING ? V8_LINE_SHIFT : 0;
	return state->has_header ? total_size : 0;
}

static size_t parse(struct mf_feed *feed, const unsigned char *bytes, size_t size)
{
	struct state *state = feed->state;
	if (!state->has_header)
		return parse_header(feed, bytes, size);
	size_t taken = 0;
	while (size - taken >= RECORD_PREFIX_SIZE) {
		struct mf_cursor record = { .data = bytes + taken, .position = RECORD_PREFIX_SIZE };
		record.size = (uint32_t)mf_load_int32(record.data + RECORD_TOTAL_SIZE);
		if (record.size < RECORD_PREFIX_SIZE || record.size > MF_MAX_FEED_RECORD)
			return give_up(feed, taken, record.size > MF_MAX_FEED_RECORD);
		if (record.size > size - taken)
			break;
		int32_t kind = mf_load_int32(record.data);
		if (kind == CODE_LOAD)
			load_code(feed, &record);
		else if (kind == CODE_MOVE)
			move_code(feed, &record);
		else if (kind == DEBUG_INFO)
			read_lines(state, &record);
		else if (kind == UNWINDING_INFO)
			read_eh_frame(state, &record);
		taken += record.size;
	}
	return taken;
}

const struct mf_feed_format mf_jitdump_format = {
	.state_size = sizeof(struct state),
	.open = open_dump,
	.parse = parse,
	.release = release,
};
