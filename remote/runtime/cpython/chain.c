#include "runtime/cpython/chain.h"

#include "runtime/loop_guard.h"

const char mf_gap_callers_unlinked[] = "CPython unlinks the callers of a generator while it passes an exception on";
const char mf_gap_mid_yield[] = "a generator is in the middle of returning to its caller";

struct walk {
	struct mf_chain *chain;
	struct mf_codes *codes;
	struct mf_heap heap;
	size_t header_size;
	uint64_t copied_code; // the last code object copied, so that a recursion copies it once
	bool may_import;      // that code may be MF_IMPORT_FUNCTION
	bool wants_import_names;
	bool is_parked; // such frames are read and named in one generation of the codes
	// 3.11: the evaluator call whose frames we are in, and the first frame that is not that call's.
	uint64_t cframe, older_cframe, boundary;
	struct mf_loop_guard cframe_guard;
	// From 3.12: the frames still waiting for a shim, and the last shim.
	size_t first_unanchored;
	uint64_t shim;
	uint64_t none; // 0 if not known
};

size_t mf_frame_header_size(const struct mf_cpython_layout *layout)
{
	uint32_t last = MF_MAX(MF_MAX(layout->frame.previous, layout->frame.code),
			       MF_MAX(layout->frame.instruction, layout->frame.generator));
	return MF_MAX(MF_MAX(last + MF_WORD, layout->frame.owner + sizeof(char)),
		      layout->frame.tlbc_index + sizeof(int32_t));
}

// On a free-threaded build each thread runs its own copy of the bytecode.
static uint64_t bytecode_start(struct mf_heap heap, uint64_t code, const unsigned char *header)
{
	const struct mf_cpython_layout *layout = heap.layout;
	uint32_t copy = layout->code.tlbc ? (uint32_t)mf_load_int32(header + layout->frame.tlbc_index) : 0;
	if (!copy)
		return code + layout->code.bytecode;
	return mf_heap_word(heap, mf_heap_word(heap, code + layout->code.tlbc) + MF_TLBC_ENTRIES + copy * MF_WORD);
}

static bool has_code(struct walk *walk, uint64_t address)
{
	const struct mf_code *known = walk->is_parked ? mf_map_get(&walk->codes->by_address, address) : NULL;
	return (known && known->checked_in == walk->codes->generation) ||
	       mf_codes_copy(walk->codes, walk->heap.memory, address, &walk->may_import);
}

static const char *add_frame(struct walk *walk, uint64_t address, const unsigned char *header)
{
	const struct mf_cpython_layout *layout = walk->heap.layout;
	struct mf_chain_frame frame = {
		.address = address,
		.code = mf_untag(mf_load_word(header + layout->frame.code)),
		.anchor = walk->cframe,
	};
	if (!frame.code || (frame.code != walk->copied_code && !has_code(walk, frame.code)))
		return MF_GAP_BAD_FRAME;
	walk->copied_code = frame.code;
	if (walk->may_import && walk->wants_import_names)
		mf_import_copy_name(walk->heap, address);
	size_t misses = walk->heap.memory->miss_count;
	if (layout->frame_style == MF_FRAMES_OBJECTS) {
		frame.position = mf_load_int32(header + layout->frame.instruction);
		frame.is_generator = layout->frame.generator && mf_load_word(header + layout->frame.generator);
	} else {
		uint64_t instruction = mf_load_word(header + layout->frame.instruction);
		frame.position = (int64_t)(instruction - bytecode_start(walk->heap, frame.code, header)) / MF_UNIT_SIZE;
		frame.is_generator = header[layout->frame.owner] == MF_OWNED_BY_GENERATOR;
	}
	if (walk->heap.memory->miss_count > misses)
		return MF_GAP_BAD_FRAME;
	return mf_vec_push(&walk->chain->frames, frame) ? NULL : "out of memory";
}

static uint64_t root_cframe(const struct walk *walk)
{
	return walk->chain->tstate + walk->heap.layout->tstate.root_cframe;
}

// An evaluator call may have no frames, as in a greenlet, so this can pass several calls.
static const char *find_cframe_of(struct walk *walk, uint64_t frame)
{
	const struct mf_cpython_layout *layout = walk->heap.layout;
	while (frame == walk->boundary && walk->older_cframe && walk->older_cframe != root_cframe(walk)) {
		const char *gap = mf_loop_guard_step(&walk->cframe_guard, walk->older_cframe);
		if (gap)
			return gap;
		walk->cframe = walk->older_cframe;
		walk->older_cframe = mf_heap_word(walk->heap, walk->cframe + layout->cframe.previous);
		walk->boundary = mf_heap_word(walk->heap, walk->older_cframe + layout->cframe.current_frame);
	}
	return NULL;
}

static void anchor_waiting_frames(struct walk *walk)
{
	for (; walk->first_unanchored < walk->chain->frames.count; walk->first_unanchored++)
		walk->chain->frames.items[walk->first_unanchored].anchor = walk->shim;
}

// A compiler may link a new shim into the chain before it stores the shim's owner. From 3.13, None in place of a code
// object marks a shim too.
static unsigned owner_of(const struct walk *walk, const unsigned char *header)
{
	const struct mf_cpython_layout *layout = walk->heap.layout;
	if (layout->frame_style != MF_FRAMES_SHIMS)
		return 0;
	bool has_no_code = walk->none && mf_untag(mf_load_word(header + layout->frame.code)) == walk->none;
	return has_no_code ? MF_OWNED_BY_EVALUATOR : header[layout->frame.owner];
}

static const char *follow_frames(struct walk *walk, uint64_t frame, uint64_t last)
{
	const struct mf_cpython_layout *layout = walk->heap.layout;
	unsigned char header[MF_MAX_FRAME_HEADER];
	struct mf_loop_guard guard = { 0 };
	for (; frame && frame != last; frame = mf_load_word(header + layout->frame.previous)) {
		const char *gap = mf_loop_guard_step(&guard, frame);
		if (!gap && layout->frame_style == MF_FRAMES_CFRAMES)
			gap = find_cframe_of(walk, frame);
		if (gap)
			return gap;
		if (walk->header_size > sizeof header ||
		    !mf_snapshot_read(walk->heap.memory, frame, header, walk->header_size))
			return MF_GAP_BAD_FRAME;
		unsigned owner = owner_of(walk, header);
		if (owner == MF_OWNED_BY_EVALUATOR) {
			walk->shim = frame;
			anchor_waiting_frames(walk);
		} else if (owner < MF_OWNED_BY_EVALUATOR && (gap = add_frame(walk, frame, header))) {
			return gap;
		}
	}
	return NULL;
}

// Why the frames that were found cannot be all of a thread's, or NULL.
static const char *check_end(struct walk *walk)
{
	const struct mf_cpython_layout *layout = walk->heap.layout;
	if (layout->frame.generator && walk->chain->frames.count &&
	    walk->chain->frames.items[walk->chain->frames.count - 1].is_generator)
		return mf_gap_callers_unlinked;
	if (layout->frame_style == MF_FRAMES_SHIMS) {
		// A yield needs two stores, and a compiler may put the store that unlinks the generator first.
		if (walk->chain->frames.count && !walk->shim)
			return mf_gap_mid_yield;
		// throw() links a delegating generator without running it, so that generator has no shim of its own.
		anchor_waiting_frames(walk);
	}
	return walk->boundary && walk->older_cframe != root_cframe(walk) ? MF_GAP_BAD_FRAME : NULL;
}

static void list_cframes(struct walk *walk, uint64_t cframe)
{
	struct mf_loop_guard guard = { 0 };
	while (cframe && cframe != root_cframe(walk) && !mf_loop_guard_step(&guard, cframe) &&
	       mf_vec_push(&walk->chain->cframes, cframe))
		cframe = mf_heap_word(walk->heap, cframe + walk->heap.layout->cframe.previous);
}

static struct walk start_walk(struct mf_chain *chain, struct mf_cpython *python, struct mf_snapshot *snapshot)
{
	const struct mf_cpython_layout *layout = &python->build.layout;
	return (struct walk){
		chain,
		&python->codes,
		{ layout, snapshot, 0 },
		.header_size = mf_frame_header_size(layout),
		.wants_import_names = python->context.wants_readable_names,
		.none = python->build.none,
	};
}

void mf_chain_walk(struct mf_chain *chain, struct mf_cpython *python, struct mf_snapshot *snapshot, uint64_t tstate,
		   uint64_t start)
{
	const struct mf_cpython_layout *layout = &python->build.layout;
	uint64_t cframe = layout->tstate.cframe ? start : 0;
	struct walk walk = start_walk(chain, python, snapshot);
	chain->tstate = tstate;
	chain->frames.count = chain->cframes.count = 0;
	if (!cframe && layout->tstate.cframe)
		cframe = mf_heap_word(walk.heap, tstate + layout->tstate.cframe);
	uint64_t top = layout->tstate.cframe ? 0 : start;
	if (!top && !mf_snapshot_word(snapshot,
				      layout->tstate.frame ? tstate + layout->tstate.frame :
							     cframe + layout->cframe.current_frame,
				      &top)) {
		chain->gap = MF_GAP_BAD_FRAME;
		return;
	}
	if (layout->frame_style == MF_FRAMES_OBJECTS) {
		list_cframes(&walk, cframe);
	} else if (layout->frame_style == MF_FRAMES_CFRAMES) {
		walk.older_cframe = cframe;
		walk.boundary = top;
	}
	uint64_t base = layout->tstate.base_frame ? mf_heap_word(walk.heap, tstate + layout->tstate.base_frame) : 0;
	chain->gap = follow_frames(&walk, top, base);
	if (!chain->gap)
		chain->gap = check_end(&walk);
}

const char *mf_chain_add_parked(struct mf_chain *chain, struct mf_cpython *python, struct mf_snapshot *snapshot,
				uint64_t frame, bool alone)
{
	struct walk walk = start_walk(chain, python, snapshot);
	walk.is_parked = true;
	size_t count = chain->frames.count;
	const char *gap = follow_frames(&walk, frame,
					alone ? mf_heap_word(walk.heap, frame + walk.heap.layout->frame.previous) : 0);
	return gap || chain->frames.count > count ? gap : MF_GAP_BAD_FRAME;
}

void mf_chain_free(struct mf_chain *chain)
{
	mf_vec_free(&chain->frames);
	mf_vec_free(&chain->cframes);
}
