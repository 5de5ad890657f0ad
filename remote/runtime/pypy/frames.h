// frames.h: a thread's Python frames while they are being pieced together.
#pragma once

#include "runtime/pypy/codes.h"

enum mf_pypy_execution { MF_PYPY_INTERPRETED, MF_PYPY_COMPILED, MF_PYPY_INLINED };
// How the chain leads to a frame. A frame that a trace has entered is behind a virtual reference.
enum mf_pypy_link { MF_PYPY_DIRECT, MF_PYPY_BY_REFERENCE, MF_PYPY_THROUGH_TRACE };

struct mf_pypy_frame {
	uint64_t id;		   // of the frame's code object; 0 if not known
	struct mf_pypy_code *code; // NULL until looked up
	int64_t position;
	uint64_t object; // 0 unless the frame was read from a frame object
	size_t entry;	 // the index of the shadow stack's entry that runs the frame
	enum mf_pypy_execution execution;
	enum mf_pypy_link link;
	bool is_running; // in a trace, which does not keep track of positions
	bool is_lost;	 // stands for frames that could not be read
};

struct mf_pypy_frames {
	MF_VEC(struct mf_pypy_frame) list;
};

// `code` may be NULL.
static inline struct mf_pypy_frame mf_pypy_frame_of(struct mf_pypy_code *code, int64_t position)
{
	return (struct mf_pypy_frame){ .id = code ? code->id : 0, .code = code, .position = position };
}

static inline struct mf_pypy_frame mf_pypy_frame_at(struct mf_pypy_heap *heap, struct mf_pypy_codes *codes,
						    uint64_t object)
{
	uint64_t code =
		mf_pypy_ref(heap, mf_pypy_field(heap, mf_pypy_expect(heap, object, MF_PYPY_FRAME), MF_PYPY_FRAME_CODE));
	uint64_t position = mf_pypy_word(heap, mf_pypy_field(heap, object, MF_PYPY_FRAME_POSITION));
	struct mf_pypy_frame frame = mf_pypy_frame_of(mf_pypy_code_at(codes, heap, code), (int64_t)position);
	frame.object = object;
	return frame;
}

static inline void mf_pypy_frames_add(struct mf_pypy_frames *frames, struct mf_pypy_heap *heap,
				      struct mf_pypy_frame frame)
{
	heap->failed |= !mf_vec_push(&frames->list, frame);
}
