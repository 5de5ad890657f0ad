// folded.c: reads "root;...;leaf count", a line for each stack.
#include "profile/guess.h"
#include "saved/loose.h"
#include "saved/readers.h"

#include <search.h>
#include <string.h>

#define BLANKS " \t\r"
#define DIGITS "0123456789"
#define MEMORY_PER_FRAME 256 // for its entries in the tables

struct known_frame {
	const char *text;
	const struct frame *frame;
};

struct folded_reader {
	struct reading *reading;
	void *frame_tree;
	struct loose_stacks stacks;
};

static int compare_texts(const void *a, const void *b)
{
	return strcmp(((const struct known_frame *)a)->text, ((const struct known_frame *)b)->text);
}

static const struct frame *find_frame(struct folded_reader *reader, const char *text)
{
	struct known_frame key = { .text = text };
	struct known_frame **slot = ALLOC_RETRY(tsearch(&key, &reader->frame_tree, compare_texts));
	if (*slot == &key) {
		reading_spend(reader->reading, MEMORY_PER_FRAME + strlen(text));
		key.frame = guess_folded_frame(&reader->reading->profile->frames, text);
		*slot = alloc_clone(&key, sizeof key);
	}
	return (*slot)->frame;
}

static void add_stack(struct folded_reader *reader, char *text, uint64_t count)
{
	size_t depth = *text != '\0'; // py-spy gives a count alone for a thread without frames
	for (const char *semicolon = text; (semicolon = strchr(semicolon, ';')); semicolon++)
		depth++;
	struct loose_stack stack = { .count = count };
	if (!reading_spend(reader->reading, sizeof stack + depth * sizeof(void *)))
		return;
	stack.frames = alloc_zeroed(depth, sizeof(void *));
	while (stack.depth < depth && !reader->reading->error)
		stack.frames[stack.depth++] = find_frame(reader, strsep(&text, ";"));
	list_push(&reader->stacks, stack);
}

static void read_line(struct folded_reader *reader, char *line, size_t number)
{
	char *end = line + strlen(line);
	while (end > line && strchr(BLANKS, end[-1]))
		*--end = '\0';
	if (!*line || *line == '#')
		return;
	char *count = end;
	while (count > line && !strchr(BLANKS, count[-1]))
		count--;
	if (count == line || count[strspn(count, DIGITS)]) {
		reading_fail(reader->reading, "%s: line %zu does not end in a space and a whole number",
			     reader->stacks.count ? "it is damaged or cut off" :
						    "it is neither pprof nor folded stacks",
			     number);
		return;
	}
	count[-1] = '\0';
	add_stack(reader, line, reading_count(reader->reading, strtoull(count, NULL, 10)));
}

void read_folded(struct reading *reading, char *text)
{
	struct folded_reader reader = { .reading = reading };
	const char *line_end = strchr(text, '\n') ? "\n" : "\r";
	for (size_t number = 1; text && !reading->error; number++)
		read_line(&reader, strsep(&text, line_end), number);
	tdestroy(reader.frame_tree, free);
	loose_settle(reading, &reader.stacks, NULL);
}
