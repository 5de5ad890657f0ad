// saved_parts.h: what a dump that was read from a file has in place of a process: its memory, frames and source lines.
#pragma once

#include "common/list.h"

// Every frame of a saved dump is the start of one of these.
struct saved_frame {
	struct mf_frame frame;
	const char *source, *readable_source;
	bool is_folded; // as the saving program found, which knew more of the frame than JSON has
};

struct saved_line {
	const char *file;
	int line;
	const char *text;
};

// A zeroed struct is empty.
struct saved_parts {
	LIST(const struct mf_frame *) sites;
	LIST(struct saved_line) lines;
	bool lacks_probable_deadlocks; // the saving program did not look for them

	LIST(char *) blocks;
	char *spare; // the unused end of a block
	size_t spare_size;
};

// Zeroed memory, which lives as long as the parts.
__attribute__((returns_nonnull)) void *saved_parts_allocate(struct saved_parts *parts, size_t size);
// Call it after the last line is added, and before saved_parts_line.
void saved_parts_sort_lines(struct saved_parts *parts);
// NULL if that line of the source was not saved.
const char *saved_parts_line(const struct saved_parts *parts, const char *file, int line);
// Frees the struct too, which may be NULL.
void saved_parts_free(struct saved_parts *parts);

static inline const struct saved_frame *saved_frame_of(const struct mf_frame *frame)
{
	return (const struct saved_frame *)frame;
}
