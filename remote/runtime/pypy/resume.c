#include "runtime/pypy/resume.h"

#include "base/cursor.h"

enum { TAG_CONSTANT, TAG_INTEGER, TAG_SLOT, TAG_VIRTUAL };
#define TAG_BITS 2
#define TAG_MASK 3
#define NO_VALUE ((mf_pypy_tagged)(-1 * (1 << TAG_BITS) | TAG_CONSTANT))

// A number has up to three bytes, of 7, 7 and 8 bits, and its sign in the lowest bit.
#define NUMBER_MORE 0x80
#define NUMBER_BITS 7
#define MAX_NUMBER_LENGTH 3
// The frames come first in a guard's numbering, so this is enough for more frames than the JIT inlines.
#define MAX_NUMBERING_READ (4 * MF_KIB)
#define MAX_ENTERED 512

static int32_t consume_number(struct mf_cursor *cursor)
{
	uint32_t value = 0;
	for (int i = 0; i < MAX_NUMBER_LENGTH; i++) {
		uint32_t byte = mf_cursor_byte(cursor);
		bool has_more = i + 1 < MAX_NUMBER_LENGTH && byte & NUMBER_MORE;
		value |= (has_more ? byte & ~(uint32_t)NUMBER_MORE : byte) << i * NUMBER_BITS;
		if (!has_more)
			break;
	}
	return value & 1 ? ~(int32_t)(value >> 1) : (int32_t)(value >> 1);
}

static int64_t index_of(mf_pypy_tagged value)
{
	return value >> TAG_BITS;
}

static uint64_t original_of(struct mf_pypy_heap *heap, uint64_t guard)
{
	if (mf_pypy_kind_of(heap, guard) == MF_PYPY_COPIED_GUARD)
		guard = mf_pypy_ref(heap, guard + heap->description->guard.original);
	enum mf_pypy_kind kind = mf_pypy_kind_of(heap, guard);
	return kind == MF_PYPY_GUARD || kind == MF_PYPY_CALL_GUARD ? guard : mf_pypy_fail(heap);
}

// False if the value is not known until the trace runs.
static bool read_constant(struct mf_pypy_heap *heap, uint64_t original, mf_pypy_tagged value, uint64_t *ret)
{
	*ret = (uint64_t)index_of(value);
	if ((value & TAG_MASK) == TAG_INTEGER)
		return true;
	if ((value & TAG_MASK) != TAG_CONSTANT || index_of(value) < 0)
		return false;
	struct mf_pypy_array constants =
		mf_pypy_items(heap, mf_pypy_ref(heap, original + heap->description->guard.constants));
	uint64_t box = mf_pypy_item(heap, constants, index_of(value));
	const struct mf_pypy_type *type = mf_pypy_type_of(heap, box);
	*ret = type ? mf_pypy_word(heap, box + type->size - MF_WORD) : mf_pypy_fail(heap);
	return true;
}

static int64_t read_position(struct mf_pypy_heap *heap, uint64_t original, mf_pypy_tagged value)
{
	uint64_t position;
	return read_constant(heap, original, value, &position) ? (int64_t)position : MF_PYPY_NO_POSITION;
}

// A virtual object is two parallel arrays: the descriptors of its fields, and their values.
static void read_virtual_frame(struct mf_pypy_heap *heap, struct mf_pypy_codes *codes, uint64_t original,
			       struct mf_pypy_entered *frame)
{
	const struct mf_pypy_description *description = heap->description;
	struct mf_pypy_array virtuals = mf_pypy_items(heap, mf_pypy_ref(heap, original + description->guard.virtuals));
	int64_t index = index_of(frame->frame);
	uint64_t info = mf_pypy_item(heap, virtuals, index < 0 ? index + (int64_t)virtuals.count : index);
	struct mf_pypy_array values = mf_pypy_items(heap, mf_pypy_member(heap, info, MF_PYPY_SHORT_ARRAY));
	uint64_t array = mf_pypy_member(heap, info, MF_PYPY_POINTER_ARRAY);
	struct mf_pypy_array fields = mf_pypy_items(heap, array ? array : mf_pypy_member(heap, info, MF_PYPY_LIST));

	for (uint64_t i = 0; i < MF_MIN(values.count, fields.count) && !heap->failed; i++) {
		// Descriptors are built in, and never move.
		uint64_t field = mf_pypy_word(heap, fields.items + i * MF_WORD);
		mf_pypy_tagged value = mf_pypy_short_item(heap, values, (int64_t)i);
		uint64_t code;
		if (field == description->fields[MF_PYPY_FRAME_CODE].descriptor &&
		    read_constant(heap, original, value, &code))
			frame->code = mf_pypy_code_at(codes, heap, mf_pypy_follow(heap, code));
		else if (field == description->fields[MF_PYPY_FRAME_POSITION].descriptor)
			frame->position = read_position(heap, original, value);
		else if (field == description->fields[MF_PYPY_FRAME_CALLER].descriptor)
			frame->caller = value;
	}
}

// The root frame comes first, then the fields of that frame that the trace keeps.
static void read_root(struct mf_pypy_heap *heap, uint64_t original, struct mf_cursor *numbers,
		      struct mf_pypy_resume *ret)
{
	int32_t count = consume_number(numbers);
	ret->has_root = count > 0;
	ret->root_position = MF_PYPY_NO_POSITION;
	for (int32_t i = 0; i < count && !numbers->failed; i++) {
		mf_pypy_tagged value = (mf_pypy_tagged)consume_number(numbers);
		if (i > 0 && i - 1 == heap->description->position_index)
			ret->root_position = read_position(heap, original, value);
	}
}

struct mf_pypy_resume *mf_pypy_resume_read(struct mf_pypy_heap *heap, struct mf_pypy_codes *codes, uint64_t guard)
{
	uint64_t original = original_of(heap, guard);
	uint64_t numbering = mf_pypy_ref(heap, original + heap->description->guard.numbering);
	struct mf_pypy_array bytes = mf_pypy_items(heap, mf_pypy_expect(heap, numbering, MF_PYPY_NUMBERING));
	unsigned char copy[MAX_NUMBERING_READ];
	struct mf_cursor numbers = { .data = copy, .size = MF_MIN(bytes.count, sizeof copy) };
	if (heap->failed || !mf_snapshot_read(heap->memory, bytes.items, copy, numbers.size)) {
		heap->failed = true;
		return NULL;
	}
	consume_number(&numbers); // the size of the rest
	consume_number(&numbers); // how many values the guard saves
	struct mf_pypy_resume head = { .guard_kind = mf_pypy_kind_of(heap, guard) };
	read_root(heap, original, &numbers, &head);
	head.count = (size_t)consume_number(&numbers);
	struct mf_pypy_resume *resume =
		head.count <= MAX_ENTERED ? mf_malloc(sizeof head + head.count * sizeof *head.entered) : NULL;
	if (resume)
		*resume = head;
	for (size_t i = 0; resume && i < head.count && !heap->failed; i++) {
		struct mf_pypy_entered *frame = &resume->entered[i];
		*frame = (struct mf_pypy_entered){ .frame = (mf_pypy_tagged)consume_number(&numbers),
						   .position = MF_PYPY_NO_POSITION,
						   .caller = NO_VALUE };
		consume_number(&numbers); // the virtual reference to the frame
		frame->is_virtual = (frame->frame & TAG_MASK) == TAG_VIRTUAL;
		if (frame->is_virtual)
			read_virtual_frame(heap, codes, original, frame);
	}
	heap->failed |= !resume || numbers.failed;
	if (!heap->failed)
		return resume;
	free(resume);
	return NULL;
}

uint64_t mf_pypy_resume_object(struct mf_pypy_heap *heap, uint64_t guard, struct mf_pypy_values values,
			       mf_pypy_tagged value)
{
	uint64_t object = 0;
	if ((value & TAG_MASK) == TAG_CONSTANT)
		return read_constant(heap, original_of(heap, guard), value, &object) ? mf_pypy_follow(heap, object) : 0;
	if ((value & TAG_MASK) != TAG_SLOT)
		return mf_pypy_fail(heap);
	struct mf_pypy_array slots = mf_pypy_items(heap, mf_pypy_member(heap, guard, MF_PYPY_USHORT_ARRAY));
	uint16_t slot = (uint16_t)mf_pypy_short_item(heap, slots, index_of(value));
	unsigned number;
	if (values.registers && mf_pypy_register_of_slot(slot, &number))
		return mf_pypy_follow(heap, values.registers->value[number]);
	return mf_pypy_ref(heap, values.jitframe + MF_JITFRAME_SLOTS + slot * MF_WORD);
}
