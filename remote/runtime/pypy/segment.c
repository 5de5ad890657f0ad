#include "runtime/pypy/segment.h"

#define MAX_SEGMENT_SIZE (256 * MF_MIB)

static uint64_t word_start(uint64_t address)
{
	return address & ~(MF_WORD - 1);
}

bool mf_pypy_segment_copy(struct mf_pypy_segment *segment, struct mf_module *module)
{
	*segment = (struct mf_pypy_segment){ 0 };
	GElf_Phdr header;
	for (size_t index = 0; mf_image_next_segment(&module->file->image, &index, &header);) {
		uint64_t start = module->bias + header.p_vaddr;
		if (header.p_flags & PF_W && header.p_filesz > mf_span_size(segment->span) &&
		    header.p_filesz <= header.p_memsz && header.p_memsz <= MAX_SEGMENT_SIZE) {
			segment->span = (struct mf_span){ word_start(start), word_start(start + header.p_filesz) };
			segment->bss = (struct mf_span){ segment->span.end, word_start(start + header.p_memsz) };
		}
	}
	mf_snapshot_cache_present(&segment->memory, module->file->target);
	mf_snapshot_add_window(&segment->memory, segment->span);
	const struct mf_window *window = segment->memory.windows.items;
	if (!segment->memory.windows_used || window->span.end != segment->span.end)
		return false;
	segment->bytes = window->bytes + (segment->span.start - window->span.start);
	return true;
}

void mf_pypy_segment_free(struct mf_pypy_segment *segment)
{
	mf_snapshot_free(&segment->memory);
}

bool mf_pypy_segment_find(const struct mf_pypy_segment *segment, uint64_t value, uint64_t mask, uint64_t *address)
{
	size_t size = mf_span_size(segment->span);
	for (size_t at = *address ? *address + MF_WORD - segment->span.start : 0; at < size; at += MF_WORD) {
		if ((mf_load_word(segment->bytes + at) & mask) == value) {
			*address = segment->span.start + at;
			return true;
		}
	}
	return false;
}

const unsigned char *mf_pypy_segment_at(const struct mf_pypy_segment *segment, uint64_t address, uint64_t size)
{
	if (!mf_span_holds(segment->span, address) || size > segment->span.end - address)
		return NULL;
	return segment->bytes + (address - segment->span.start);
}
