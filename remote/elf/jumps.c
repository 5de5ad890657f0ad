#include "elf/jumps.h"

#include "elf/static_data.h"
#include "target/code.h"

// A cold part is made of short blocks, most of which end in a jump back.
#define SEARCHED_SIZE MF_KIB
#define MAX_INSTRUCTION_SIZE 16
// Thousands of functions are looked at, and one read serves all that lie this close.
#define WINDOW_SIZE (16 * MF_KIB)

static struct mf_code_copy read_code(const struct mf_file *file, struct mf_span span, unsigned char *buffer,
				     size_t size)
{
	size = mf_image_read(&file->image, span.start, buffer, MF_MIN(size, mf_span_size(span)));
	return (struct mf_code_copy){ { span.start, span.start + size }, buffer };
}

void mf_file_follow_stubs(const struct mf_file *file, uint64_t *functions, size_t count)
{
	unsigned char bytes[WINDOW_SIZE];
	for (size_t next = 0; next < count;) {
		uint64_t start = functions[next];
		size_t end = next + 1;
		while (end < count && functions[end] - start <= WINDOW_SIZE - MAX_INSTRUCTION_SIZE)
			end++;
		struct mf_span span = { start, functions[end - 1] + MAX_INSTRUCTION_SIZE };
		struct mf_code_copy window = read_code(file, span, bytes, sizeof bytes);
		for (; next < end; next++) {
			struct mf_code_copy code = { { functions[next], window.span.end },
						     bytes + (functions[next] - start) };
			functions[next] = code.span.start < code.span.end ? mf_code_first_jump(&code) : 0;
		}
	}
}

uint64_t mf_file_function_of_part(struct mf_file *file, struct mf_span part,
				  bool (*is_wanted)(uint64_t function, const void *arg), const void *arg)
{
	// An instruction that the end of the copy has cut off could be mistaken for a jump.
	unsigned char bytes[SEARCHED_SIZE + MAX_INSTRUCTION_SIZE];
	struct mf_code_copy code = read_code(file, part, bytes, sizeof bytes);
	struct mf_jump jump;
	for (size_t at = 0; mf_code_next_true_jump(&code, &at, &jump) && at <= SEARCHED_SIZE;) {
		const struct mf_fde *fde =
			mf_span_holds(part, jump.target) ? NULL : mf_file_find_fde(file, jump.target, NULL);
		if (fde && fde->span.start != jump.target && is_wanted(fde->span.start, arg))
			return fde->span.start;
	}
	return 0;
}
