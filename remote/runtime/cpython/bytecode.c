#include "runtime/cpython/bytecode.h"

#include "runtime/cpython/opcodes.h"

#include <limits.h>

#define MAX_UNITS (2 * MF_MIB)

enum { VARINT_BITS = 6, VARINT_VALUE = 0x3f, VARINT_GOES_ON = 0x40 };
// An executor keeps the opcode and the argument that it has replaced, counted from the end of its object header.
enum { EXECUTORS_AFTER_LINETABLE = 16, EXECUTORS_IN_ARRAY = 8, EXECUTOR_OPCODE = 16 };

static const char unreadable[] = "its bytecode cannot be read";
static const char strange[] = "its bytecode is not as this version of CPython should have it";
static const char monitored[] = "a tracer in the program, such as coverage or pdb, has rewritten its bytecode";

struct unit {
	uint8_t opcode, argument;
};

struct decoding {
	struct mf_heap heap;
	const struct mf_opcodes *opcodes;
	uint64_t code;
	struct unit *units;
	int *lines; // for each unit
	struct mf_flow *flow;
};

uint64_t mf_bytecode_of(struct mf_heap heap, uint64_t code)
{
	const struct mf_cpython_layout *layout = heap.layout;
	if (layout->frame_style != MF_FRAMES_OBJECTS)
		return code + layout->code.bytecode;
	return mf_heap_word(heap, mf_bytecode_field(layout, code)) + layout->bytes.data;
}

struct mf_span mf_exception_table(struct mf_heap heap, uint64_t code)
{
	struct mf_text table;
	if (!mf_heap_locate_bytes(heap, mf_heap_word(heap, code + heap.layout->code.flags - MF_WORD), &table))
		return (struct mf_span){ 0 };
	return (struct mf_span){ table.address, table.address + table.size };
}

// The most significant bits come first.
static uint64_t take_varint(struct mf_heap heap, struct mf_span *rest)
{
	uint64_t value = 0;
	for (uint8_t byte = VARINT_GOES_ON; byte & VARINT_GOES_ON && rest->start < rest->end; rest->start++) {
		if (!mf_snapshot_read(heap.memory, rest->start, &byte, sizeof byte))
			byte = 0;
		value = value << VARINT_BITS | (byte & VARINT_VALUE);
	}
	return value;
}

bool mf_next_handler(struct mf_heap heap, struct mf_span *rest, struct mf_handler *ret)
{
	if (rest->start >= rest->end)
		return false;
	ret->start = take_varint(heap, rest);
	ret->length = take_varint(heap, rest);
	ret->target = take_varint(heap, rest);
	ret->depth = take_varint(heap, rest) >> 1; // the lowest bit is a flag
	return true;
}

static uint64_t count_units(struct mf_heap heap, uint64_t code, uint64_t bytecode)
{
	const struct mf_cpython_layout *layout = heap.layout;
	return layout->frame_style == MF_FRAMES_OBJECTS ?
		       mf_heap_word(heap, bytecode - layout->bytes.data + layout->bytes.size) / MF_UNIT_SIZE :
		       mf_heap_field(heap, code, MF_OB_SIZE);
}

static bool read_lines(const struct decoding *decoding)
{
	struct mf_heap heap = decoding->heap;
	struct mf_text table;
	if (!mf_heap_locate_bytes(heap, mf_heap_word(heap, decoding->code + heap.layout->code.linetable), &table))
		return false;
	unsigned char *contents = mf_malloc(table.size + 1);
	bool is_read = contents && mf_snapshot_read(heap.memory, table.address, contents, table.size);
	if (is_read)
		mf_list_lines(heap.layout->line_style, contents, table.size,
			      (int32_t)mf_heap_word(heap, decoding->code + heap.layout->code.firstlineno),
			      decoding->lines, decoding->flow->units);
	free(contents);
	return is_read;
}

static struct unit unit_at(const struct decoding *decoding, uint32_t at)
{
	struct mf_heap heap = decoding->heap;
	struct unit unit = decoding->units[at];
	if (decoding->opcodes->kinds[unit.opcode] != MF_OP_EXECUTOR)
		return unit;
	uint64_t array = mf_heap_word(heap, decoding->code + heap.layout->code.linetable + EXECUTORS_AFTER_LINETABLE);
	uint64_t executor = mf_heap_word(heap, array + EXECUTORS_IN_ARRAY + unit.argument * MF_WORD);
	(void)mf_snapshot_read(heap.memory, executor + heap.layout->object.size + EXECUTOR_OPCODE, &unit, sizeof unit);
	return unit;
}

static enum mf_effect effect_of(enum mf_opcode_kind kind, uint32_t argument)
{
	switch (kind) {
	case MF_OP_BRANCH_FORWARD:
	case MF_OP_BRANCH_BACKWARD:
	case MF_OP_BRANCH_ABSOLUTE:
		return MF_BRANCHES;
	case MF_OP_JUMP_FORWARD:
	case MF_OP_JUMP_BACKWARD:
	case MF_OP_JUMP_ABSOLUTE:
		return MF_JUMPS;
	case MF_OP_ITERATE:
		return MF_ITERATES;
	case MF_OP_RETURN:
		return MF_RETURNS;
	case MF_OP_YIELD:
		return MF_YIELDS;
	case MF_OP_YIELD_FROM:
		return MF_DELEGATES;
	case MF_OP_RAISE:
		return argument ? MF_RAISES : MF_RERAISES;
	case MF_OP_RERAISE:
		return MF_RERAISES;
	case MF_OP_MAY_RERAISE:
		return MF_MAY_RERAISE;
	default:
		return MF_GOES_ON;
	}
}

// A unit, or MF_NOWHERE. `next` is the unit after the instruction.
static uint32_t target_of(enum mf_opcode_kind kind, uint32_t next, uint32_t distance)
{
	switch (kind) {
	case MF_OP_BRANCH_FORWARD:
	case MF_OP_JUMP_FORWARD:
	case MF_OP_ITERATE:
	case MF_OP_SET_HANDLER:
		return next + distance;
	case MF_OP_BRANCH_BACKWARD:
	case MF_OP_JUMP_BACKWARD:
		return next - distance;
	case MF_OP_BRANCH_ABSOLUTE:
	case MF_OP_JUMP_ABSOLUTE:
		return distance;
	default:
		return MF_NOWHERE;
	}
}

// Leaves targets and handlers as units.
static const char *split_instructions(const struct decoding *decoding)
{
	const struct mf_opcodes *opcodes = decoding->opcodes;
	struct mf_flow *flow = decoding->flow;
	unsigned version = decoding->heap.layout->version;
	uint32_t argument = 0;
	uint32_t start = 0;
	for (uint32_t at = 0; at < flow->units;) {
		struct unit unit = unit_at(decoding, at++);
		enum mf_opcode_kind kind = (enum mf_opcode_kind)opcodes->kinds[unit.opcode];
		argument = argument << CHAR_BIT | unit.argument;
		if (kind == MF_OP_MONITORED)
			return monitored;
		if (kind == MF_OP_UNUSED || kind == MF_OP_EXECUTOR)
			return strange;
		if (kind == MF_OP_PREFIX)
			continue;
		at += opcodes->caches ? (uint32_t)(opcodes->caches[unit.opcode] - '0') : 0;
		uint32_t target = target_of(kind, at, version <= MF_PYTHON(3, 9) ? argument / MF_UNIT_SIZE : argument);
		struct mf_flow_instruction instruction = {
			start,
			decoding->lines[start],
			.target = kind == MF_OP_SET_HANDLER ? MF_NOWHERE : target,
			.handler = kind == MF_OP_SET_HANDLER ? target : MF_NOWHERE,
			.effect = effect_of(kind, argument),
			.is_quiet = kind == MF_OP_QUIET || kind == MF_OP_MAY_RERAISE,
		};
		if (!mf_vec_push(&flow->list, instruction))
			return unreadable;
		start = at;
		argument = 0;
	}
	// The code that ends a specialised call of a class lacks its last cache.
	return start >= flow->units ? NULL : strange;
}

// Entries do not overlap, so each instruction is met once.
static void add_handlers(const struct decoding *decoding)
{
	struct mf_flow *flow = decoding->flow;
	struct mf_span rest = mf_exception_table(decoding->heap, decoding->code);
	struct mf_flow_instruction *instruction = flow->list.items;
	for (struct mf_handler handler; mf_next_handler(decoding->heap, &rest, &handler);)
		for (; instruction < flow->list.items + flow->list.count &&
		       instruction->unit < handler.start + handler.length;
		     instruction++)
			if (instruction->unit >= handler.start)
				instruction->handler = (uint32_t)handler.target;
}

static bool turn_into_index(const struct mf_flow *flow, uint32_t *unit)
{
	if (*unit == MF_NOWHERE)
		return true;
	uint32_t index = mf_flow_find(flow, *unit);
	bool is_start = index != MF_NOWHERE && flow->list.items[index].unit == *unit;
	*unit = index;
	return is_start;
}

// From 3.11 the prologue ends with the first RESUME.
static void mark_prologue(const struct decoding *decoding)
{
	struct mf_flow *flow = decoding->flow;
	uint32_t offset = decoding->heap.layout->code.firsttraceable;
	int64_t last_unit = offset ? (int32_t)mf_heap_word(decoding->heap, decoding->code + offset) : -1;
	MF_EACH(instruction, &flow->list) {
		if (instruction->unit > last_unit && !instruction->is_quiet)
			return;
		instruction->is_quiet = true;
		instruction->line = 0;
	}
}

static const char *decode(const struct decoding *decoding, uint64_t bytecode)
{
	struct mf_flow *flow = decoding->flow;
	if (!decoding->units || !decoding->lines || !read_lines(decoding) ||
	    !mf_snapshot_read(decoding->heap.memory, bytecode, decoding->units, flow->units * sizeof(struct unit)))
		return unreadable;
	const char *trouble = split_instructions(decoding);
	if (trouble)
		return trouble;
	if (flow->has_handlers_in_table)
		add_handlers(decoding);
	MF_EACH(instruction, &flow->list) {
		if (!turn_into_index(flow, &instruction->target) || !turn_into_index(flow, &instruction->handler))
			return strange;
		if (instruction->handler != MF_NOWHERE)
			flow->list.items[instruction->handler].is_handler = true;
	}
	mark_prologue(decoding);
	return NULL;
}

const char *mf_decode_bytecode(struct mf_heap heap, uint64_t code, uint64_t bytecode, struct mf_flow *ret)
{
	uint64_t units = count_units(heap, code, bytecode);
	*ret = (struct mf_flow){
		ret->list,
		(uint32_t)units,
		.needs_start_of_line = heap.layout->version <= MF_PYTHON(3, 9),
		.may_record_first = heap.layout->frame_style == MF_FRAMES_OBJECTS,
		.has_handlers_in_table = heap.layout->frame_style != MF_FRAMES_OBJECTS,
	};
	ret->list.count = 0;
	if (!units || units > MAX_UNITS)
		return units ? "its bytecode is larger than 4 MB" : unreadable;
	struct decoding decoding = { heap,
				     mf_opcodes_of(heap.layout->version),
				     code,
				     mf_calloc(units, sizeof(struct unit)),
				     mf_calloc(units, sizeof(int)),
				     ret };
	const char *trouble = decode(&decoding, bytecode);
	if (trouble)
		ret->list.count = 0;
	free(decoding.units);
	free(decoding.lines);
	return trouble;
}
