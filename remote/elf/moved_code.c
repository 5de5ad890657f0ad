#include "elf/moved_code.h"

#include "elf/loads.h"
#include "target/elf_header.h"

#include <unistd.h>

#define HUGE_PAGE_SIZE (2 * MF_MIB)
// After a file's last mapping come its zeroed data and, in a program that BOLT has rewritten, more code.
#define MAPPINGS_AFTER 4
#define MAPPINGS_BEFORE 16
// Breakpoints and patches change a few bytes of a page.
#define MAX_CHANGED_BYTES (MF_PAGE_SIZE / 8)

struct search {
	struct mf_target *target;
	const struct mf_load *load;
	struct mf_mapping *first, *end; // the load, and the mappings around it that may be its code
	bool has_opened;
	int fd;
};

static bool may_be_moved(const struct search *search, const struct mf_mapping *mapping)
{
	bool is_kernels = mf_starts_with(mapping->path, "[v"); // the vDSO, or the page for vsyscall
	return mf_is_fileless_code(mapping) && !is_kernels && !mf_load_owns(search->load, mapping);
}

static int file_of(struct search *search)
{
	if (!search->has_opened)
		search->fd = search->target->ops->open_mapped_file(search->target, search->load->first);
	search->has_opened = true;
	return search->fd;
}

// False too if either cannot be read: the memory's place inside a segment then has to do.
static bool differs_from_file(struct search *search, uint64_t address, uint64_t offset)
{
	unsigned char on_disk[MF_PAGE_SIZE];
	unsigned char in_memory[MF_PAGE_SIZE];
	ssize_t size = pread(file_of(search), on_disk, sizeof on_disk, (off_t)offset);
	if (size <= 0 || !mf_target_read(search->target, address, in_memory, (size_t)size))
		return false;
	size_t changed = 0;
	for (ssize_t i = 0; i < size; i++)
		changed += on_disk[i] != in_memory[i];
	return changed > MAX_CHANGED_BYTES;
}

static bool restore_segment(struct search *search, const Elf64_Phdr *segment, uint64_t bias)
{
	struct mf_span code = { bias + segment->p_vaddr, bias + segment->p_vaddr + segment->p_filesz };
	uint64_t file_start = code.start - segment->p_offset;
	struct mf_span room = { MF_MAX(file_start, code.start & -HUGE_PAGE_SIZE),
				(code.end + HUGE_PAGE_SIZE - 1) & -HUGE_PAGE_SIZE };
	bool has_restored = false;
	for (struct mf_mapping *mapping = search->first; mapping < search->end; mapping++) {
		uint64_t address = MF_MAX(mapping->span.start, mf_page_start(code.start));
		if (!may_be_moved(search, mapping) || !mf_spans_overlap(mapping->span, code) ||
		    mapping->span.start < room.start || mapping->span.end > room.end ||
		    differs_from_file(search, address, address - file_start))
			continue;
		const struct mf_mapping *own = search->load->first;
		*mapping = (struct mf_mapping){ mapping->span,	    mapping->span.start - file_start,
						own->device,	    own->inode,
						.executable = true, .deleted = own->deleted,
						.was_moved = true,  .path = own->path };
		has_restored = true;
	}
	return has_restored;
}

static bool restore_segments(struct search *search)
{
	struct mf_elf_header header;
	uint64_t start = search->first->span.start;
	header.size = mf_target_read(search->target, start, header.bytes, sizeof header.bytes) ? MF_PAGE_SIZE : 0;
	mf_elf_header_parse(&header);
	int fd = mf_elf_header_lacks_segments(&header) ? file_of(search) : -1;
	bool has_bias = false;
	bool has_restored = false;
	uint64_t bias = 0;
	Elf64_Phdr segment;
	for (size_t i = 0; mf_elf_header_segment(&header, fd, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		// The segments are listed by address, and the first holds the header.
		if (!has_bias)
			bias = start + segment.p_offset - segment.p_vaddr;
		has_bias = true;
		has_restored |= segment.p_flags & PF_X && restore_segment(search, &segment, bias);
	}
	return has_restored;
}

static bool restore_load(struct mf_target *target, const struct mf_mappings *mappings, const struct mf_load *load)
{
	struct search search = { target, load, load->first, load->end, .fd = -1 };
	search.end += MF_MIN(MAPPINGS_AFTER, mappings->list.items + mappings->list.count - load->end);
	// Older linkers put the header in the segment of code, so it may have moved too.
	while (load->first->offset && search.first > mappings->list.items &&
	       load->first - search.first < MAPPINGS_BEFORE && may_be_moved(&search, search.first - 1) &&
	       (search.first == load->first || search.first[-1].span.end == search.first->span.start))
		search.first--;
	bool has_candidate = false;
	for (const struct mf_mapping *mapping = search.first; mapping < search.end; mapping++)
		has_candidate |= may_be_moved(&search, mapping);
	bool has_header = !load->first->offset || search.first < load->first;
	bool has_restored = has_candidate && has_header && restore_segments(&search);
	if (search.fd >= 0)
		close(search.fd);
	return has_restored;
}

static bool continues(const struct mf_mapping *last, const struct mf_mapping *next)
{
	return (last->was_moved || next->was_moved) && last->executable && next->executable &&
	       last->inode == next->inode && last->device == next->device && last->span.end == next->span.start &&
	       last->offset + mf_span_size(last->span) == next->offset;
}

// A segment is then one module again, and the same one as before the move.
static void join_pieces(struct mf_mappings *mappings)
{
	size_t kept = 0;
	MF_EACH(mapping, &mappings->list) {
		struct mf_mapping *last = kept ? &mappings->list.items[kept - 1] : NULL;
		if (last && continues(last, mapping)) {
			last->span.end = mapping->span.end;
			last->was_moved = true;
		} else {
			mappings->list.items[kept++] = *mapping;
		}
	}
	mappings->list.count = kept;
}

void mf_restore_moved_code(struct mf_target *target, struct mf_mappings *mappings)
{
	bool has_restored = false;
	for (struct mf_load load = { 0 }; mf_next_load(mappings, &load);)
		has_restored |= load.is_program && restore_load(target, mappings, &load);
	if (has_restored)
		join_pieces(mappings);
}
