// perf_map.c: /tmp/perf-PID.map, which has a line "START SIZE NAME" for each piece of code.
#include "jit/feed.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_HEX_DIGITS 16

static int open_map(struct mf_target *target, pid_t inner_pid, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "/tmp/perf-%d.map", inner_pid);
	// Anyone can put a link into /tmp.
	return target->ops->open_path(target, path, O_NOFOLLOW);
}

struct line {
	const unsigned char *start, *end;
};

// A file that was emptied under its writer has NULs where the old lines were.
static bool is_blank(unsigned char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\0';
}

static bool skip_blanks(struct line *line)
{
	const unsigned char *before = line->start;
	while (line->start < line->end && is_blank(*line->start))
		line->start++;
	return line->start > before;
}

static bool skip_prefix(struct line *line, const char *prefix)
{
	size_t length = strlen(prefix);
	bool found = (size_t)(line->end - line->start) >= length && memcmp(line->start, prefix, length) == 0;
	line->start += found ? length : 0;
	return found;
}

static bool consume_number(struct line *line, uint64_t *ret)
{
	if (!skip_prefix(line, "0x"))
		skip_prefix(line, "0X");
	const unsigned char *first = line->start;
	for (*ret = 0; line->start < line->end && isxdigit(*line->start); line->start++) {
		if (*ret >> 4 * (MAX_HEX_DIGITS - 1))
			return false;
		*ret = *ret << 4 |
		       (unsigned)(isdigit(*line->start) ? *line->start - '0' : tolower(*line->start) - 'a' + 10);
	}
	return line->start > first && skip_blanks(line);
}

static void parse_line(struct mf_feed *feed, struct line line)
{
	skip_prefix(&line, BYTE_ORDER_MARK);
	skip_blanks(&line);
	while (line.end > line.start && is_blank(line.end[-1]))
		line.end--;
	uint64_t start;
	uint64_t size;
	if (consume_number(&line, &start) && consume_number(&line, &size))
		mf_layer_add(&feed->layer,
			     mf_jit_code_create((struct mf_span){ start, start + size }, (const char *)line.start,
						(size_t)(line.end - line.start), NULL));
}

struct state {
	bool in_long_line;
};

// A last line with no newline is still being written. A line that fills the largest buffer is cut there, as its
// name would be anyway.
static size_t parse(struct mf_feed *feed, const unsigned char *bytes, size_t size)
{
	struct state *state = feed->state;
	size_t taken = 0;
	for (const unsigned char *end; (end = memchr(bytes + taken, '\n', size - taken));) {
		if (!state->in_long_line)
			parse_line(feed, (struct line){ bytes + taken, end });
		state->in_long_line = false;
		taken = (size_t)(end - bytes) + 1;
	}
	while (!state->in_long_line && taken < size && bytes[taken] == '\0')
		taken++;
	if (!state->in_long_line && !taken && size >= MF_MAX_FEED_RECORD) {
		parse_line(feed, (struct line){ bytes, bytes + size });
		state->in_long_line = true;
	}
	return state->in_long_line ? size : taken;
}

const struct mf_feed_format mf_perf_map_format = { .state_size = sizeof(struct state),
						   .open = open_map,
						   .parse = parse };
