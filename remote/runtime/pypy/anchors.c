#include "runtime/pypy/anchors.h"

// From the outermost native frame inwards, each entry goes to the first frame that holds the entry's address. An entry
// that no frame holds, as when PyPy is recording or leaving a trace, gets the anchor of the entry before it.
static bool find_anchors(const struct mf_pypy_copy *copy, const struct mf_native_stack *native, uint64_t *anchors)
{
	const struct mf_pypy_entry *entries = copy->entries.items;
	struct mf_map by_address = { 0 };
	bool stored = true;
	for (size_t i = 0; i < copy->entries.count; i++) {
		anchors[i] = entries[i].is_compiled ? entries[i].value : 0;
		stored &= entries[i].is_compiled || mf_map_put(&by_address, entries[i].address, &anchors[i]);
	}
	const uint64_t *next = anchors;
	for (size_t i = native->frames.count; i-- > 0;) {
		const struct mf_native_frame *frame = &native->frames.items[i];
		for (size_t saved = 0; saved < MF_CALLEE_SAVED_COUNT && frame->cfa; saved++) {
			uint64_t *anchor = mf_map_get(&by_address, frame->saved[saved]);
			if (anchor && anchor >= next) {
				*anchor = frame->sp;
				next = anchor + 1;
			}
		}
	}
	mf_map_free(&by_address, NULL);

	// A first entry that is just being pushed.
	if (!anchors[0] && native->end == MF_UNWIND_ROOT && !native->troubles && copy->entries.count == 1)
		anchors[0] = native->frames.items[0].sp;
	for (size_t i = 1; i < copy->entries.count; i++)
		anchors[i] = anchors[i] ? anchors[i] : anchors[i - 1];
	return stored;
}

bool mf_pypy_anchor_frames(const struct mf_pypy_copy *copy, const struct mf_native_stack *native,
			   struct mf_python_stack *ret)
{
	uint64_t *anchors = mf_calloc(copy->entries.count + 1, sizeof *anchors);
	bool stored = anchors && mf_vec_reserve(&ret->frames, copy->frames.count) &&
		      (!native || !copy->entries.count || find_anchors(copy, native, anchors));
	for (size_t i = copy->frames.count; stored && i-- > 0;) {
		struct mf_python_frame *frame = &ret->frames.items[ret->frames.count++];
		*frame = copy->frames.items[i];
		frame->anchor = anchors[frame->anchor];
	}
	free(anchors);
	return stored;
}
