#include "target/aarch64/code.h"

// How far before its use a register may have got an address. A compiler keeps the address of a group of static
// variables in a register for the whole of a function.
#define MAX_SETUP_DISTANCE (64 * MF_INSTRUCTION_SIZE)
#define MAX_STORE_DELAY (24 * MF_INSTRUCTION_SIZE)
#define MAX_GETTER_SIZE (8 * MF_INSTRUCTION_SIZE)
#define MAX_PLT_ENTRY_SIZE (6 * MF_INSTRUCTION_SIZE)

static struct mf_decoded decode_in(struct mf_span span, const unsigned char *bytes, uint64_t address)
{
	bool is_inside = mf_span_holds(span, address) && span.end - address >= MF_INSTRUCTION_SIZE;
	return mf_decode(is_inside ? (uint32_t)mf_load_int32(bytes + (address - span.start)) : 0, address);
}

struct mf_decoded mf_decode_in_copy(const struct mf_code_copy *code, uint64_t address)
{
	return decode_in(code->span, code->bytes, address);
}

static struct mf_code_copy view_of(const struct mf_code_excerpt *excerpt)
{
	size_t start = excerpt->span.end ? excerpt->span.start - excerpt->base : 0;
	return (struct mf_code_copy){ excerpt->span, (unsigned char *)excerpt->bytes + start };
}

struct mf_decoded mf_decode_in_excerpt(const struct mf_code_excerpt *code, uint64_t address)
{
	struct mf_code_copy view = view_of(code);
	return mf_decode_in_copy(&view, address);
}

struct mf_decoded mf_decode_at(struct mf_snapshot *code, uint64_t address)
{
	uint32_t instruction;
	return mf_decode(mf_snapshot_read(code, address, &instruction, sizeof instruction) ? instruction : 0, address);
}

struct mf_code_copy mf_excerpt_from(const struct mf_code_excerpt *excerpt, uint64_t first)
{
	struct mf_code_copy view = view_of(excerpt);
	uint64_t start = MF_MIN(MF_MAX(first, view.span.start), view.span.end);
	return (struct mf_code_copy){ { start, view.span.end }, view.bytes + (start - view.span.start) };
}

bool mf_step_back_in_run(const struct mf_code_copy *code, uint64_t *address, struct mf_decoded *ret)
{
	*ret = mf_decode_in_copy(code, *address - MF_INSTRUCTION_SIZE);
	if (mf_changes_flow(ret->operation))
		return false;
	*address -= MF_INSTRUCTION_SIZE;
	return true;
}

// Moves `address` back to the instruction that last set the register. Gives a trap if it is not to be found.
static struct mf_decoded find_setter(const struct mf_code_copy *code, uint64_t *address, unsigned number)
{
	bool outlasts_calls = MF_CALLEE_SAVED_MASK >> number & 1;
	for (uint64_t end = *address; *address > code->span.start && end - *address < MAX_SETUP_DISTANCE;) {
		*address -= MF_INSTRUCTION_SIZE;
		struct mf_decoded before = mf_decode_in_copy(code, *address);
		if (mf_writes_register(&before, number))
			return before;
		if ((before.writeback && before.base == number) ||
		    (mf_changes_flow(before.operation) && before.operation != MF_OP_BRANCH && !outlasts_calls))
			break;
	}
	return mf_decode(0, 0);
}

uint64_t mf_address_in_register(const struct mf_code_copy *code, uint64_t address, unsigned number)
{
	uint64_t sum = 0;
	while (number < MF_SP) {
		struct mf_decoded setter = find_setter(code, &address, number);
		sum += (uint64_t)setter.value;
		if (setter.operation != MF_OP_ADD)
			return setter.operation == MF_OP_ADDRESS ? sum : 0;
		number = setter.base;
	}
	return 0;
}

// The static variable that a load or a store at `address` uses; else 0.
static uint64_t variable_of(const struct mf_code_copy *code, uint64_t address, const struct mf_decoded *access)
{
	bool is_word = (access->operation == MF_OP_LOAD || access->operation == MF_OP_STORE) &&
		       access->first != MF_NO_REGISTER;
	uint64_t base = is_word ? mf_address_in_register(code, address, access->base) : 0;
	return base ? base + (uint64_t)access->value : 0;
}

// The static variable from which the register was loaded just before `address`; else 0.
static uint64_t variable_in_register(const struct mf_code_copy *code, uint64_t address, unsigned number)
{
	struct mf_decoded setter = find_setter(code, &address, number);
	return setter.first == number ? variable_of(code, address, &setter) : 0;
}

uint64_t mf_getter_operand(struct mf_target *target, uint64_t function, enum mf_getter kind)
{
	struct mf_code_copy code = mf_copy_code(target, (struct mf_span){ function, function + MAX_GETTER_SIZE });
	uint64_t end = function;
	while (!mf_changes_flow(mf_decode_in_copy(&code, end).operation))
		end += MF_INSTRUCTION_SIZE;
	uint64_t operand =
		(kind == MF_RETURNS_ADDRESS ? mf_address_in_register : variable_in_register)(&code, end, MF_X0);
	free(code.bytes);
	return operand;
}

// adrp x16, page; ldr x17, [x16, slot]; add x16, x16, slot; br x17, perhaps among hints. Or a linker's veneer for a far
// call: adrp x16, page; add x16, x16, offset; br x16.
uint64_t mf_skip_plt(struct mf_snapshot *code, uint64_t address)
{
	unsigned char bytes[MAX_PLT_ENTRY_SIZE];
	struct mf_code_copy entry = { { address, address + sizeof bytes }, bytes };
	while (entry.span.end > address && !mf_snapshot_read(code, address, bytes, mf_span_size(entry.span)))
		entry.span.end -= MF_INSTRUCTION_SIZE;
	for (uint64_t at = address;; at += MF_INSTRUCTION_SIZE) {
		struct mf_decoded next = mf_decode_in_copy(&entry, at);
		if (next.operation == MF_OP_JUMP_REGISTER) {
			uint64_t slot = variable_in_register(&entry, at, next.base);
			uint64_t target = slot ? mf_snapshot_word_or_zero(code, slot) :
						 mf_address_in_register(&entry, at, next.base);
			return slot || target ? target : address;
		}
		if (next.operation != MF_OP_HINT && next.first != MF_X16 && next.first != MF_X17)
			return address;
	}
}

// Through the GOT, as with -fno-plt. A jump could lead between the load and the call, so there may be no branch.
static uint64_t callee_in_slot(struct mf_snapshot *code, uint64_t call, unsigned number)
{
	struct mf_code_excerpt excerpt;
	mf_code_excerpt_read(&excerpt, code, call);
	struct mf_code_copy view = view_of(&excerpt);
	uint64_t start = call;
	while (!mf_changes_flow(mf_decode_in_copy(&view, start - MF_INSTRUCTION_SIZE).operation))
		start -= MF_INSTRUCTION_SIZE;
	if (start == call)
		return 0;
	struct mf_code_copy block = { { start, call }, view.bytes + (start - view.span.start) };
	uint64_t slot = variable_in_register(&block, call, number);
	// A variable that the program can write may have changed since the call.
	const struct mf_mapping *mapping = slot ? mf_mappings_find(&code->target->mappings, slot) : NULL;
	return mapping && !mapping->writable ? mf_snapshot_word_or_zero(code, slot) : 0;
}

bool mf_follows_call(struct mf_snapshot *code, uint64_t address, uint64_t *callee)
{
	const struct mf_mappings *mappings = &code->target->mappings;
	uint64_t at = mf_strip_signature(mappings, address) - MF_INSTRUCTION_SIZE;
	if (at % MF_INSTRUCTION_SIZE || !mf_mappings_hold_code(mappings, at))
		return false;
	struct mf_decoded call = mf_decode_at(code, at);
	bool is_direct = call.operation == MF_OP_CALL && mf_mappings_hold_code(mappings, (uint64_t)call.value);
	if (!is_direct && call.operation != MF_OP_CALL_REGISTER)
		return false;
	if (callee)
		*callee = is_direct ? mf_skip_plt(code, (uint64_t)call.value) : callee_in_slot(code, at, call.base);
	return true;
}

static bool next_instruction(const struct mf_code_copy *code, size_t *at, struct mf_decoded *ret)
{
	if (*at + MF_INSTRUCTION_SIZE > mf_span_size(code->span))
		return false;
	*ret = mf_decode_in_copy(code, code->span.start + *at);
	*at += MF_INSTRUCTION_SIZE;
	return true;
}

bool mf_code_next_true_jump(const struct mf_code_copy *code, size_t *at, struct mf_jump *ret)
{
	struct mf_decoded found;
	while (next_instruction(code, at, &found)) {
		*ret = (struct mf_jump){ code->span.start + *at, (uint64_t)found.value,
					 found.operation == MF_OP_BRANCH };
		if (ret->conditional || found.operation == MF_OP_JUMP)
			return true;
	}
	return false;
}

bool mf_code_next_call(const struct mf_code_copy *code, size_t *at, uint64_t *ret)
{
	struct mf_decoded found;
	while (next_instruction(code, at, &found)) {
		*ret = code->span.start + *at;
		if (found.operation == MF_OP_CALL || found.operation == MF_OP_CALL_REGISTER)
			return true;
	}
	return false;
}

bool mf_code_next_variable(const struct mf_code_copy *code, size_t *at, uint64_t *ret)
{
	struct mf_decoded found;
	while (next_instruction(code, at, &found))
		if ((*ret = variable_of(code, code->span.start + *at - MF_INSTRUCTION_SIZE, &found)))
			return true;
	return false;
}

uint64_t mf_code_first_jump(const struct mf_code_copy *code)
{
	struct mf_decoded first = mf_decode_in_copy(code, code->span.start);
	if (first.operation == MF_OP_HINT)
		first = mf_decode_in_copy(code, code->span.start + MF_INSTRUCTION_SIZE);
	return first.operation == MF_OP_JUMP ? (uint64_t)first.value : 0;
}

uint64_t mf_return_address_at_entry(struct mf_target *target, const struct mf_registers *registers)
{
	return mf_register_known(registers, MF_X30) ? mf_strip_signature(&target->mappings, registers->value[MF_X30]) :
						      0;
}

bool mf_is_about_to_store(struct mf_target *target, const struct mf_registers *registers, uint64_t address,
			  uint64_t *ret)
{
	uint64_t pc = registers->value[MF_PC];
	struct mf_code_copy code = mf_copy_code(target, (struct mf_span){ pc, pc + MAX_STORE_DELAY });
	struct mf_registers left = *registers; // those that keep their values until then
	unsigned stored = MF_NO_REGISTER;
	struct mf_decoded next;
	for (size_t at = 0;
	     stored == MF_NO_REGISTER && next_instruction(&code, &at, &next) && !mf_changes_flow(next.operation);) {
		if (next.operation == MF_OP_STORE && mf_register_known(&left, next.base)) {
			uint64_t offset = address - left.value[next.base] - (uint64_t)next.value;
			stored = offset == 0 ? next.first : offset == MF_WORD ? next.second : MF_NO_REGISTER;
		}
		for (unsigned number = 0; number < MF_GENERAL_REGISTERS; number++)
			if (mf_writes_register(&next, number) || (next.writeback && next.base == number))
				left.known &= ~MF_REGISTER_BIT(number);
	}
	free(code.bytes);
	if (!mf_register_known(&left, stored))
		return false;
	*ret = left.value[stored];
	return true;
}
