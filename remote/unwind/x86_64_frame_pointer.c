#include "unwind/x86_64_frame_pointer.h"

#include "unwind/x86_64_code.h"

#define MAX_FUNCTION_SIZE MF_MIB
// Compilers mix other instructions into the prologue.
#define PROLOGUE_LENGTH 128
// Room for what the prologue's subtractions do not show: a push for alignment, or arguments.
#define MAX_UNSEEN_BYTES 64
#define STACK_ALIGNMENT 16

#define SET_FRAME_POINTER "48 89 e5" // mov %rsp,%rbp
#define SUBTRACT_SMALL "48 83 ec .."
#define SUBTRACT_LARGE "48 81 ec .. .. .. .."
#define ADD_MINUS_128 "48 83 c4 80" // shorter than subtracting 128
#define MINUS_128 128
#define IMMEDIATE_OFFSET 3

// With alloca the frame has no fixed size, and its dead space holds old return addresses.
static bool allocates_dynamically(const unsigned char *code, size_t size)
{
	enum { REX_W = 0x48, REX_WR = 0x4c, SUBTRACT = 0x29, SOURCE_BITS = 0x38, REGISTER_TO_RSP = 0xc4 };
	for (size_t i = 0; i + 2 < size; i++)
		if ((code[i] == REX_W || code[i] == REX_WR) && code[i + 1] == SUBTRACT &&
		    (code[i + 2] & ~SOURCE_BITS) == REGISTER_TO_RSP)
			return true;
	return false;
}

// What the prologue subtracts from rsp. `size` ends at the call.
static bool measure_locals(const unsigned char *code, size_t size, uint64_t *ret)
{
	size_t at = 0;
	while (at < size && !mf_bytes_match(code + at, size - at, SET_FRAME_POINTER))
		at++;
	if (at == size || allocates_dynamically(code + at, size - at))
		return false;
	size_t end = MF_MIN(size, at + PROLOGUE_LENGTH);
	*ret = 0;
	for (; at < end; at++) {
		// Stack probing takes a page at a time; the first smaller step is the last.
		uint64_t step = 0;
		if (mf_bytes_match(code + at, size - at, SUBTRACT_SMALL))
			step = code[at + IMMEDIATE_OFFSET];
		else if (mf_bytes_match(code + at, size - at, SUBTRACT_LARGE))
			step = (uint32_t)mf_load_int32(code + at + IMMEDIATE_OFFSET);
		else if (mf_bytes_match(code + at, size - at, ADD_MINUS_128))
			step = MINUS_128;
		*ret += step;
		if (step && step != MF_PAGE_SIZE)
			break;
	}
	return true;
}

static bool read_locals_size(struct mf_modules *modules, uint64_t address, uint64_t *ret)
{
	struct mf_module *module = mf_modules_find(modules, address);
	uint64_t start = module ? mf_module_function_span(module, address).start : 0;
	size_t size = address - start;
	unsigned char *code = start && size && size <= MAX_FUNCTION_SIZE ? malloc(size) : NULL;
	bool measured = code && mf_target_read(modules->target, start, code, size) && measure_locals(code, size, ret);
	free(code);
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
			    struct mf_snapshot *stack, struct mf_registers *registers)
{
	uint64_t locals;
	if (rule->kind != MF_RULE_PLAIN || rule->cfa.base != MF_RBP || rule->cfa.recipe != MF_RECIPE_ADD ||
	    !read_locals_size(modules, address, &locals))
		return false;

	uint64_t least = registers->value[MF_RSP] + locals + pushed_size(rule);
	uint64_t cfa = (least + STACK_ALIGNMENT - 1) & ~(uint64_t)(STACK_ALIGNMENT - 1);
	for (; cfa <= least + MAX_UNSEEN_BYTES; cfa += STACK_ALIGNMENT) {
		uint64_t return_address;
		if (mf_snapshot_stack_word(stack, cfa - MF_WORD, &return_address) &&
		    mf_follows_call(modules->target, return_address)) {
			mf_register_set(registers, MF_RBP, cfa - (uint64_t)rule->cfa.offset);
			return true;
		}
	}
	return false;
}
