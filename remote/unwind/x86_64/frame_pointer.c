#include "unwind/frame_pointer.h"

#include "arch/x86_64/instruction.h"
#include "target/x86_64/code.h"

// Compilers mix other instructions into the prologue.
#define PROLOGUE_LENGTH 128
// Room for what the prologue's subtractions do not show: a push for alignment, or arguments.
#define MAX_UNSEEN_BYTES 64
#define USUAL_CFA_OFFSET 16 // the return address and the caller's rbp

#define LEAVE_FRAME "48 89 ec" // mov %rbp,%rsp
#define SUBTRACT_SMALL "48 83 ec .."
#define SUBTRACT_LARGE "48 81 ec .. .. .. .."
#define ADD_MINUS_128 "48 83 c4 80" // shorter than subtracting 128
#define MINUS_128 128
// Where a loop that probes a large frame, a page at a time, is to end.
#define GCC_PROBE_LIMIT "4c 8d 9c 24 .. .. .. .." // lea -size(%rsp),%r11
#define CLANG_PROBE_LIMIT "49 81 eb .. .. .. .."  // sub $size,%r11
#define IMMEDIATE_OFFSET 3

// With alloca the frame has no fixed size, and its dead space holds old return addresses.
static bool allocates_dynamically(const unsigned char *code, size_t size)
{
	// GCC subtracts a register from rsp, and clang moves a register into rsp. Only an epilogue moves rbp there.
	enum { REX_W = 0x48, REX_WR = 0x4c, SUBTRACT = 0x29, MOVE = 0x89, SOURCE_BITS = 0x38, REGISTER_TO_RSP = 0xc4 };
	for (size_t i = 0; i + 2 < size; i++)
		if ((code[i] == REX_W || code[i] == REX_WR) && (code[i + 1] == SUBTRACT || code[i + 1] == MOVE) &&
		    (code[i + 2] & ~SOURCE_BITS) == REGISTER_TO_RSP && !mf_bytes_match(code + i, size - i, LEAVE_FRAME))
			return true;
	return false;
}

// A register may also be saved by a move into the room for the locals, which the rule does not tell from a push.
static uint64_t measure_pushes(const unsigned char *code, size_t size)
{
	enum { PUSH = 0x50, REGISTER_BITS = 7 };
	uint64_t pushed = 0;
	struct mf_decoded next;
	for (size_t at = 0; at < size && mf_decode(code + at, size - at, &next); at += next.length)
		pushed += next.map == MF_MAP_ONE_BYTE && (next.opcode & ~REGISTER_BITS) == PUSH ? MF_WORD : 0;
	return pushed;
}

// What the prologue takes from rsp, once it has set the frame pointer. At most `saved` of that is pushed.
static bool measure_locals(const unsigned char *code, size_t size, uint64_t saved, uint64_t *ret)
{
	size_t at = 0;
	while (at < size && !mf_bytes_match(code + at, size - at, MF_SET_FRAME_POINTER))
		at++;
	if (at == size || allocates_dynamically(code + at, size - at))
		return false;
	size_t end = MF_MIN(size, at + PROLOGUE_LENGTH);
	*ret = MF_MIN(saved, measure_pushes(code + at, end - at));
	for (; at < end; at++) {
		// Stack probing takes a page at a time; the first smaller step is the last.
		uint64_t step = 0;
		if (mf_bytes_match(code + at, size - at, SUBTRACT_SMALL))
			step = code[at + IMMEDIATE_OFFSET];
		else if (mf_bytes_match(code + at, size - at, SUBTRACT_LARGE))
			step = (uint32_t)mf_load_int32(code + at + IMMEDIATE_OFFSET);
		else if (mf_bytes_match(code + at, size - at, ADD_MINUS_128))
			step = MINUS_128;
		else if (mf_bytes_match(code + at, size - at, GCC_PROBE_LIMIT))
			*ret += (uint64_t)-mf_load_int32(code + at + IMMEDIATE_OFFSET + 1) - MF_PAGE_SIZE;
		else if (mf_bytes_match(code + at, size - at, CLANG_PROBE_LIMIT))
			*ret += (uint64_t)mf_load_int32(code + at + IMMEDIATE_OFFSET) - MF_PAGE_SIZE;
		*ret += step;
		if (step && step != MF_PAGE_SIZE)
			break;
	}
	return true;
}

static bool read_locals_size(struct mf_target *target, struct mf_span function, uint64_t saved, uint64_t *ret)
{
	struct mf_code_copy code = mf_copy_code(target, function);
	bool measured = code.bytes && measure_locals(code.bytes, mf_span_size(function), saved, ret);
	free(code.bytes);
	return measured;
}

static uint64_t pushed_size(const struct mf_rule *rule)
{
	int64_t lowest = 0;
	for (size_t i = 0; i < rule->count; i++)
		if (rule->changed[i].recipe == MF_RECIPE_LOAD && rule->changed[i].base == MF_BASE_CFA)
			lowest = MF_MIN(lowest, rule->changed[i].offset);
	return (uint64_t)-lowest;
}

bool mf_guess_frame_pointer(struct mf_modules *modules, uint64_t address, const struct mf_rule *rule,
			    struct mf_snapshot *code, struct mf_stack_reader stack, uint64_t refuted,
			    struct mf_registers *registers)
{
	struct mf_module *module = mf_modules_find(modules, address);
	struct mf_span function = module ? mf_module_function_span(module, address) : (struct mf_span){ 0 };
	if (!function.start || rule->kind != MF_RULE_PLAIN || rule->cfa.base != MF_RBP ||
	    rule->cfa.recipe != MF_RECIPE_ADD)
		return false;

	// libffi's call has no such prologue: its caller builds the frame, and only arguments lie below it.
	uint64_t least = registers->value[MF_RSP] + MF_MAX(pushed_size(rule), (uint64_t)rule->cfa.offset);
	uint64_t saved = least - registers->value[MF_RSP] - (uint64_t)rule->cfa.offset;
	uint64_t locals = saved;
	uint64_t cfa = 0;
	if (rule->cfa.offset != USUAL_CFA_OFFSET || read_locals_size(modules->target, function, saved, &locals)) {
		uint64_t expected = MF_MAX(least, least - saved + locals);
		cfa = mf_find_cfa(code, stack, MF_WORD,
				  (struct mf_span){ MF_MAX(expected, refuted + 1), expected + MAX_UNSEEN_BYTES }, 0);
	}
	// Without a size to go by, only a call of this very function will do.
	if (!cfa)
		cfa = mf_find_cfa(code, stack, MF_WORD,
				  (struct mf_span){ MF_MAX(least, refuted + 1), least + MF_MAX_SEARCH_FOR_CFA },
				  function.start);
	if (cfa)
		mf_register_set(registers, MF_RBP, cfa - (uint64_t)rule->cfa.offset);
	return cfa != 0;
}
