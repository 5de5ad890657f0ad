#include "runtime/cpython/with_blocks.h"

#include "runtime/cpython/bytecode.h"

// These bound what is read of one code object.
#define MAX_TABLE_SIZE (64 * MF_KIB)
#define MAX_SCANNED (64 * MF_KIB)
#define MAX_NAMES 4096
#define MAX_VALUES 128

enum { INSTRUCTION_SIZE_IN_2_7 = 3 };
enum { SETUP_FINALLY = 122, SETUP_WITH = 143 }; // to 3.10
enum { BLOCK_COUNT_AFTER_POSITION = 8 };	// likewise
// Counted from the end of the object header.
enum { METHOD_FUNCTION = 0, METHOD_SELF = 8, BUILTIN_DEFINITION = 0, DESCRIPTOR_NAME = 8 };
enum { FUNCTION_NAME_IN_2_7 = 40, FUNCTION_NAME_TO_3_9 = 48, FUNCTION_NAME = 16 };

// In bytes.
static int64_t position_size(struct mf_heap heap)
{
	return heap.layout->version >= MF_PYTHON(3, 10) ? MF_UNIT_SIZE : 1;
}

static bool is_a(struct mf_heap heap, uint64_t object, const char *type_name)
{
	return mf_heap_type_is_named(heap, mf_heap_type_of(heap, object), type_name);
}

static bool is_exit_function(struct mf_heap heap, uint64_t object)
{
	unsigned version = heap.layout->version;
	unsigned name = version == MF_PYTHON(2, 7) ? FUNCTION_NAME_IN_2_7 :
			version <= MF_PYTHON(3, 9) ? FUNCTION_NAME_TO_3_9 :
						     FUNCTION_NAME;
	if (is_a(heap, object, "method_descriptor"))
		name = DESCRIPTOR_NAME;
	else if (!is_a(heap, object, "function"))
		return false;
	return mf_heap_string_is(heap, mf_heap_field(heap, object, name), "__exit__");
}

// If the slot has a bound __exit__, the object that it is bound to; else 0.
static uint64_t manager_in(struct mf_heap heap, uint64_t slot)
{
	uint64_t value = mf_untag(mf_heap_word(heap, slot));
	bool is_bound = false;
	if (is_a(heap, value, "builtin_function_or_method"))
		is_bound = mf_snapshot_equals(heap.memory,
					      mf_heap_word(heap, mf_heap_field(heap, value, BUILTIN_DEFINITION)),
					      "__exit__", sizeof "__exit__");
	else if (is_a(heap, value, "method") || is_a(heap, value, "instancemethod"))
		is_bound = is_exit_function(heap, mf_heap_field(heap, value, METHOD_FUNCTION));
	// From 3.14 a method is not bound: its object is in the next slot.
	else if (heap.layout->version >= MF_PYTHON(3, 14) && is_exit_function(heap, value))
		return mf_untag(mf_heap_word(heap, slot + MF_WORD));
	return is_bound ? mf_heap_field(heap, value, METHOD_SELF) : 0;
}

// To 3.10: whether the position lies between a SETUP_WITH and the handler that it gives.
static bool is_in_block(struct mf_heap heap, uint64_t code, int64_t position, int64_t handler)
{
	uint64_t bytecode = mf_bytecode_of(heap, code);
	int64_t unit = position_size(heap);
	int64_t length = heap.layout->version == MF_PYTHON(2, 7) ? INSTRUCTION_SIZE_IN_2_7 : MF_UNIT_SIZE / unit;
	for (int64_t at = position - length; position < handler && at >= 0 && position - at < (int64_t)MAX_SCANNED;
	     at--) {
		uint64_t instruction = bytecode + (uint64_t)(at * unit);
		if (mf_heap_byte(heap, instruction) == SETUP_WITH &&
		    mf_heap_byte(heap, instruction + 1) == (uint8_t)(handler - at - length))
			return true;
	}
	return false;
}

// To 3.10 a frame has a stack of the blocks that it is in.
static size_t list_by_blocks(struct mf_heap heap, const struct mf_dumped_frame *frame, uint64_t ret[MF_MAX_MANAGERS])
{
	struct {
		int32_t type, handler, level;
	} block;
	const struct mf_cpython_layout *layout = heap.layout;
	uint64_t count_field = frame->address + layout->frame.instruction + BLOCK_COUNT_AFTER_POSITION;
	uint64_t blocks = count_field + (layout->version == MF_PYTHON(2, 7) ? sizeof(int32_t) : MF_WORD);
	uint32_t block_count = (uint32_t)mf_heap_word(heap, count_field);
	uint64_t values = mf_heap_word(heap, frame->address + layout->frame.value_stack);
	size_t count = 0;
	for (uint32_t i = MF_MIN(block_count, MF_MAX_MANAGERS); i-- > 0;) {
		if (!mf_snapshot_read(heap.memory, blocks + i * sizeof block, &block, sizeof block) ||
		    (block.type != SETUP_FINALLY && block.type != SETUP_WITH) || block.level <= 0)
			continue;
		ret[count] = manager_in(heap, values + (uint64_t)(block.level - 1) * MF_WORD);
		count += ret[count] && (frame->position == frame->position_in_dump ||
					is_in_block(heap, frame->code, frame->position_in_dump, block.handler));
	}
	return count;
}

// From 3.11. All 0 if there is no handler for the position.
static struct mf_handler find_handler(struct mf_heap heap, uint64_t code, int64_t position)
{
	struct mf_span rest = mf_exception_table(heap, code);
	rest.end = MF_MIN(rest.end, rest.start + MAX_TABLE_SIZE);
	for (struct mf_handler handler; mf_next_handler(heap, &rest, &handler);)
		if ((uint64_t)position - handler.start < handler.length)
			return handler;
	return (struct mf_handler){ 0 };
}

static size_t list_by_table(struct mf_heap heap, const struct mf_dumped_frame *frame, uint64_t ret[MF_MAX_MANAGERS])
{
	struct mf_handler handler = find_handler(heap, frame->code, frame->position);
	if (!handler.depth || (frame->position != frame->position_in_dump &&
			       find_handler(heap, frame->code, frame->position_in_dump).target != handler.target))
		return 0;
	uint64_t variables = mf_heap_field(heap, mf_heap_word(heap, frame->code + heap.layout->code.names), MF_OB_SIZE);
	uint64_t values = frame->address + heap.layout->frame.locals + variables * MF_WORD;
	size_t count = 0;
	for (uint64_t i = MF_MIN(handler.depth, MAX_VALUES); i-- > 0 && count < MF_MAX_MANAGERS;) {
		ret[count] = manager_in(heap, values + i * MF_WORD);
		count += ret[count] != 0;
	}
	return count;
}

size_t mf_list_managers(struct mf_heap heap, const struct mf_dumped_frame *frame, uint64_t ret[MF_MAX_MANAGERS])
{
	return heap.layout->frame_style == MF_FRAMES_OBJECTS ? list_by_blocks(heap, frame, ret) :
							       list_by_table(heap, frame, ret);
}

// LOAD_ATTR, LOAD_METHOD and the range that has their specialised forms, from each version on.
static const struct {
	unsigned version;
	uint8_t attribute, method, first_special, last_special;
} attribute_opcodes[] = {
	{ MF_PYTHON(3, 15), 79, 79, 183, 195 }, { MF_PYTHON(3, 14), 80, 80, 177, 189 },
	{ MF_PYTHON(3, 13), 82, 82, 191, 202 }, { MF_PYTHON(3, 12), 106, 106, 70, 82 },
	{ MF_PYTHON(3, 11), 106, 160, 39, 63 }, { MF_PYTHON(2, 7), 106, 160, 106, 106 },
};

static bool gets_attribute(unsigned version, uint8_t opcode)
{
	MF_EACH_IN(known, attribute_opcodes)
		if (version >= known->version)
			return opcode == known->attribute || opcode == known->method ||
			       (opcode >= known->first_special && opcode <= known->last_special);
	return false;
}

// Only an argument's low byte is compared, and what is no instruction can pass for one.
static bool has_passed_name(struct mf_heap heap, const struct mf_dumped_frame *frame, uint64_t index)
{
	unsigned version = heap.layout->version;
	unsigned flag_bits = version >= MF_PYTHON(3, 12) ? 1 : 0; // whether the attribute is called
	uint8_t argument = (uint8_t)index & UINT8_MAX >> flag_bits;
	uint64_t bytecode = mf_bytecode_of(heap, frame->code);
	uint64_t end = (uint64_t)(MF_MAX(frame->position, frame->position_in_dump) * position_size(heap));
	for (uint64_t at = 0; at < end; at += version == MF_PYTHON(2, 7) ? 1 : MF_UNIT_SIZE)
		if (at >= MAX_SCANNED || (gets_attribute(version, mf_heap_byte(heap, bytecode + at)) &&
					  mf_heap_byte(heap, bytecode + at + 1) >> flag_bits == argument))
			return true;
	return false;
}

bool mf_has_passed_attribute(struct mf_heap heap, const struct mf_dumped_frame *frame, const char *name)
{
	uint64_t names = mf_code_names(heap, frame->code);
	uint64_t count = mf_heap_field(heap, names, MF_OB_SIZE);
	for (uint64_t i = 0; i < MF_MIN(count, MAX_NAMES); i++)
		if (mf_heap_string_is(heap, mf_heap_tuple_item(heap, names, i), name))
			return has_passed_name(heap, frame, i);
	return count > MAX_NAMES;
}
