#include "runtime/cpython/liveness.h"

// Allocators and free lists put a link where the count of references was. An immortal object's count is about 2^32,
// and the addresses of Python's arenas are far above twice that.
#define MAX_REFERENCES (UINT64_C(1) << 33)
// From 3.14 the count's word ends in 16 bits of flags, of which the low byte is in use.
#define FLAGS_IN_COUNT (UINT64_C(0xff) << 48)
#define SHARED_COUNT_FLAG_BITS 2

struct free_threaded_header {
	uint64_t owner;
	uint32_t flags, local_count;
	int64_t shared_count; // may be negative
};

bool mf_header_has_references(const struct mf_cpython_layout *layout, const unsigned char *header)
{
	if (layout->free_threaded) {
		struct free_threaded_header counts;
		memcpy(&counts, header, sizeof counts);
		// The collector's deferred references are a huge bias in the shared count, so no count is too high.
		return counts.local_count + (counts.shared_count >> SHARED_COUNT_FLAG_BITS) > 0;
	}
	uint64_t count = mf_load_word(header) & ~(layout->version >= MF_PYTHON(3, 14) ? FLAGS_IN_COUNT : 0);
	return count && count < MAX_REFERENCES;
}

bool mf_has_references(struct mf_heap heap, uint64_t object)
{
	unsigned char header[MF_MAX_OBJECT_HEADER];
	return mf_snapshot_read(heap.memory, object, header, MF_MIN(heap.layout->object.size, sizeof header)) &&
	       mf_header_has_references(heap.layout, header);
}

bool mf_is_live(struct mf_objects objects, uint64_t object)
{
	return object && object % MF_WORD == 0 && mf_has_references(objects.heap, object) &&
	       mf_kind_of(objects, object) != MF_KIND_INVALID &&
	       mf_has_references(objects.heap, mf_heap_type_of(objects.heap, object));
}
