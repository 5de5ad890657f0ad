#include "stack/merge.h"

struct merge {
	struct mf_sites *sites;
	const struct mf_native_stack *native;
	const struct mf_python_stack *python;
	size_t next_native, next_python;
	struct mf_merged_stack *result;
	bool failed;
};

static void emit_frame(struct merge *merge, struct mf_merged_frame frame)
{
	merge->failed |= !frame.site || !mf_vec_push(&merge->result->frames, frame);
}

static void emit(struct merge *merge, struct mf_site_record *site, const struct mf_native_frame *machine)
{
	emit_frame(merge, (struct mf_merged_frame){ .site = site, .machine = machine });
}

static void emit_native_before(struct merge *merge, size_t end)
{
	for (; merge->next_native < end; merge->next_native++) {
		const struct mf_native_frame *frame = &merge->native->frames.items[merge->next_native];
		emit(merge, mf_sites_native(merge->sites, frame), frame);
		if (frame->gap_after != MF_UNWIND_OK)
			emit(merge, mf_sites_gap(merge->sites, mf_unwind_status_text(frame->gap_after)), NULL);
	}
}

static void emit_python_before(struct merge *merge, size_t end, const struct mf_native_frame *machine)
{
	for (; merge->next_python < end; merge->next_python++) {
		const struct mf_python_frame *frame = &merge->python->frames.items[merge->next_python];
		emit_frame(merge,
			   (struct mf_merged_frame){ mf_sites_python(merge->sites, frame), machine, frame, false });
	}
}

static struct mf_span covered_stack(const struct mf_native_stack *native)
{
	struct mf_span span = { UINT64_MAX, 0 };
	MF_EACH(frame, &native->frames)
		span = (struct mf_span){ MF_MIN(span.start, frame->sp), MF_MAX(span.end, frame->cfa) };
	return span;
}

// Each frame is tested by itself, since addresses need not rise across a change of stacks.
static bool find_owner(const struct merge *merge, uint64_t anchor, size_t *ret)
{
	for (*ret = merge->next_native; *ret < merge->native->frames.count; ++*ret)
		if (mf_native_frame_owns(&merge->native->frames.items[*ret], anchor))
			return true;
	return false;
}

static void interleave(struct merge *merge)
{
	const struct mf_python_frame *frames = merge->python->frames.items;
	size_t count = merge->python->frames.count;
	struct mf_span covered = covered_stack(merge->native);
	uint64_t ownerless = 0;
	for (size_t i = 0; i < count; i++) {
		size_t owner;
		if (frames[i].anchor == ownerless || !mf_span_holds(covered, frames[i].anchor))
			continue;
		if (!find_owner(merge, frames[i].anchor, &owner)) {
			ownerless = frames[i].anchor;
			continue;
		}
		// Younger Python frames that found no owner keep their order by coming along.
		emit_native_before(merge, owner);
		emit_python_before(merge, i + 1, &merge->native->frames.items[owner]);
	}
	emit_native_before(merge, merge->native->frames.count);

	if (merge->native->end != MF_UNWIND_ROOT)
		emit(merge, mf_sites_gap(merge->sites, mf_unwind_status_text(merge->native->end)), NULL);
	else if (merge->next_python < count && !frames[merge->next_python].gap)
		emit(merge,
		     mf_sites_gap(merge->sites, "the place of these Python frames among the native ones is unknown"),
		     NULL);
}

bool mf_merge(struct mf_sites *sites, const struct mf_native_stack *native, const struct mf_python_stack *python,
	      struct mf_merged_stack *ret)
{
	struct merge merge = { .sites = sites, .native = native, .python = python, .result = ret };
	ret->frames.count = 0;
	if (native)
		interleave(&merge);
	emit_python_before(&merge, python->frames.count, NULL);
	return !merge.failed;
}

bool mf_merge_kernel_frames(struct mf_sites *sites, const struct mf_kernel_frames *kernel,
			    struct mf_merged_stack *stack)
{
	size_t count = kernel->names.count;
	if (!count)
		return true;
	if (!mf_vec_reserve(&stack->frames, stack->frames.count + count))
		return false;
	struct mf_merged_frame *frames = stack->frames.items;
	memmove(frames + count, frames, stack->frames.count * sizeof *frames);
	stack->frames.count += count;
	bool has_sites = true;
	for (size_t i = 0; i < count; i++) {
		frames[i] = (struct mf_merged_frame){ .site = mf_sites_kernel(sites, kernel->names.items[i]) };
		has_sites &= frames[i].site != NULL;
	}
	return has_sites;
}
