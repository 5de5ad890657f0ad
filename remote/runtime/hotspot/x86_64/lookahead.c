#include "runtime/hotspot/x86_64/lookahead.h"

#include "arch/x86_64/instruction.h"
#include "arch/x86_64/opcodes.h"

#include <limits.h>

#define STEADY_STEPS 80
// An interpreted frame may have 64k locals, and as many operands.
#define LARGEST_FRAME MF_MIB

static struct mf_maybe_word get(const struct mf_lookahead *ahead, unsigned number)
{
	const struct mf_registers *registers = &ahead->path.registers;
	return (struct mf_maybe_word){ registers->value[number], mf_register_known(registers, number) };
}

static void set(struct mf_lookahead *ahead, unsigned number, struct mf_maybe_word word)
{
	mf_register_set(&ahead->path.registers, number, word.value);
	if (!word.is_known)
		ahead->path.registers.known &= ~MF_REGISTER_BIT(number);
	if (number == MF_RSP)
		ahead->path.steady_steps = 0;
}

static struct mf_maybe_word plus(struct mf_maybe_word word, int64_t offset)
{
	return (struct mf_maybe_word){ word.value + (uint64_t)offset, word.is_known };
}

// The count of stores if there is none.
static size_t find_store(const struct mf_lookahead *ahead, uint64_t address)
{
	size_t index = 0;
	while (index < ahead->path.store_count && ahead->stores[index].address != address)
		index++;
	return index;
}

struct mf_maybe_word mf_lookahead_word(const struct mf_lookahead *ahead, uint64_t address)
{
	size_t index = find_store(ahead, address);
	if (index < ahead->path.store_count)
		return ahead->stores[index].word;
	const struct mf_frame_step *step = ahead->step;
	struct mf_maybe_word word = { 0 };
	word.is_known =
		address - step->frame->sp < LARGEST_FRAME && step->stack.read(step->stack.arg, address, &word.value);
	return word;
}

static struct mf_maybe_word load(const struct mf_lookahead *ahead, struct mf_maybe_word address)
{
	return address.is_known ? mf_lookahead_word(ahead, address.value) : address;
}

static void store(struct mf_lookahead *ahead, struct mf_maybe_word address, struct mf_maybe_word word)
{
	size_t index = find_store(ahead, address.value);
	if (!address.is_known)
		return;
	if (index == MF_LOOKAHEAD_STORES) {
		ahead->steps_left = 0;
		return;
	}
	ahead->stores[index] = (struct mf_lookahead_store){ address.value, word };
	ahead->path.store_count += index == ahead->path.store_count;
}

static void push(struct mf_lookahead *ahead, struct mf_maybe_word word)
{
	set(ahead, MF_RSP, plus(get(ahead, MF_RSP), -(int64_t)MF_WORD));
	store(ahead, get(ahead, MF_RSP), word);
	memset(ahead->path.last_popped, 0, sizeof ahead->path.last_popped);
}

static struct mf_maybe_word pop(struct mf_lookahead *ahead)
{
	struct mf_maybe_word word = load(ahead, get(ahead, MF_RSP));
	set(ahead, MF_RSP, plus(get(ahead, MF_RSP), MF_WORD));
	ahead->path.last_popped[1] = ahead->path.last_popped[0];
	ahead->path.last_popped[0] = word.is_known ? word.value : 0;
	return word;
}

static struct mf_maybe_word address_of(const struct mf_lookahead *ahead, const struct mf_decoded *at)
{
	return at->operand_is_offset ? plus(get(ahead, mf_register_encoded_as(at->operand)), at->displacement) :
				       (struct mf_maybe_word){ 0 };
}

// The JVM's code reaches its frames through these two registers alone.
static struct mf_maybe_word stack_address_of(const struct mf_lookahead *ahead, const struct mf_decoded *at)
{
	return at->operand == MF_ENCODED_RSP || at->operand == MF_ENCODED_RBP ? address_of(ahead, at) :
										(struct mf_maybe_word){ 0 };
}

static struct mf_maybe_word operand_of(const struct mf_lookahead *ahead, const struct mf_decoded *at)
{
	return at->operand_is_register ? get(ahead, mf_register_encoded_as(at->operand)) :
					 load(ahead, stack_address_of(ahead, at));
}

static void set_operand(struct mf_lookahead *ahead, const struct mf_decoded *at, struct mf_maybe_word word)
{
	if (at->operand_is_register)
		set(ahead, mf_register_encoded_as(at->operand), word);
	// Compiled code spills so many values that there is room to note only those that are known.
	else if (word.is_known || find_store(ahead, stack_address_of(ahead, at).value) < ahead->path.store_count)
		store(ahead, stack_address_of(ahead, at), word);
}

static struct mf_maybe_word compute(struct mf_maybe_word word, const struct mf_decoded *at)
{
	switch (at->reg) {
	case MF_OPERATION_ADD:
		return plus(word, at->immediate);
	case MF_OPERATION_SUBTRACT:
		return plus(word, -at->immediate);
	case MF_OPERATION_AND:
		return (struct mf_maybe_word){ word.value & (uint64_t)at->immediate, word.is_known };
	default:
		return (struct mf_maybe_word){ 0 };
	}
}

// An instruction of the one-byte map that has operands.
static void assign(struct mf_lookahead *ahead, const struct mf_decoded *at)
{
	const struct mf_maybe_word unknown = { 0 };
	unsigned reg = mf_register_encoded_as(at->reg);
	switch (at->opcode) {
	case MF_OP_MOVE_TO_REG:
		set(ahead, reg, at->is_wide ? operand_of(ahead, at) : unknown);
		ahead->path.has_made_frame |= reg == MF_RBP && at->operand_is_register && at->operand == MF_ENCODED_RSP;
		break;
	case MF_OP_MOVE_TO_OPERAND:
		set_operand(ahead, at, at->is_wide ? get(ahead, reg) : unknown);
		break;
	case MF_OP_LOAD_ADDRESS:
		set(ahead, reg, at->is_wide ? address_of(ahead, at) : unknown);
		break;
	case MF_OP_ARITHMETIC_8:
	case MF_OP_ARITHMETIC_32:
		if (at->reg != MF_OPERATION_COMPARE)
			set_operand(ahead, at, at->is_wide ? compute(operand_of(ahead, at), at) : unknown);
		break;
	case MF_OP_POP_OPERAND:
		set_operand(ahead, at, pop(ahead));
		break;
	case MF_OP_MOVE_CONSTANT:
		set_operand(ahead, at, unknown);
		break;
	default:
		if (!mf_is_arithmetic(at->opcode))
			break;
		if (at->opcode & MF_OP_TO_REG)
			set(ahead, reg, unknown);
		else
			set_operand(ahead, at, unknown);
	}
}

static enum mf_sight call(struct mf_lookahead *ahead)
{
	ahead->path.registers.known &= MF_CALLEE_SAVED_MASK | MF_REGISTER_BIT(MF_RSP) | MF_REGISTER_BIT(MF_RIP);
	return MF_SIGHT_CALL;
}

static enum mf_sight jump(struct mf_lookahead *ahead, int64_t distance)
{
	uint64_t *pc = &ahead->path.registers.value[MF_RIP];
	ahead->path.destination = *pc + (uint64_t)distance;
	if (!mf_span_holds(ahead->code, ahead->path.destination))
		return MF_SIGHT_JUMP_AWAY;
	*pc = ahead->path.destination;
	return MF_SIGHT_NOTHING;
}

static enum mf_sight branch(struct mf_lookahead *ahead, int64_t distance)
{
	size_t bit =
		(ahead->path.registers.value[MF_RIP] * MF_HASH_MULTIPLIER >> MF_HASH_SHIFT) % MF_LOOKAHEAD_BRANCH_BITS;
	uint8_t mask = (uint8_t)(1U << bit % CHAR_BIT);
	ahead->branches[bit / CHAR_BIT] ^= mask;
	return ahead->branches[bit / CHAR_BIT] & mask ? MF_SIGHT_NOTHING : jump(ahead, distance);
}

static enum mf_sight run_indirect(struct mf_lookahead *ahead, const struct mf_decoded *at)
{
	switch (at->reg) {
	case MF_OPERATION_CALL:
		return call(ahead);
	case MF_OPERATION_JUMP: {
		struct mf_maybe_word destination =
			at->operand_is_register ? operand_of(ahead, at) : (struct mf_maybe_word){ 0 };
		ahead->path.destination = destination.is_known ? destination.value : 0;
		return at->operand_is_register ? MF_SIGHT_REGISTER_JUMP : MF_SIGHT_TABLE_JUMP;
	}
	case MF_OPERATION_PUSH:
		push(ahead, operand_of(ahead, at));
		break;
	default:
		set_operand(ahead, at, (struct mf_maybe_word){ 0 });
	}
	return MF_SIGHT_NOTHING;
}

static void restart(struct mf_lookahead *ahead)
{
	ahead->path = (struct mf_lookahead_path){ .registers = *ahead->step->registers };
}

static enum mf_sight run_one_byte(struct mf_lookahead *ahead, const struct mf_decoded *at)
{
	unsigned named = mf_register_encoded_as(at->opcode_register);
	switch (at->opcode) {
	case MF_OP_PUSH_REGISTER ... MF_OP_PUSH_REGISTER + MF_OP_REGISTER_BITS:
		push(ahead, get(ahead, named));
		return MF_SIGHT_PUSH;
	case MF_OP_POP_REGISTER ... MF_OP_POP_REGISTER + MF_OP_REGISTER_BITS:
		set(ahead, named, pop(ahead));
		break;
	case MF_OP_SET_REGISTER ... MF_OP_SET_REGISTER + MF_OP_REGISTER_BITS:
		set(ahead, named, (struct mf_maybe_word){ (uint64_t)at->immediate, at->is_wide });
		break;
	case MF_OP_PUSH_8:
	case MF_OP_PUSH_32:
	case MF_OP_PUSH_FLAGS:
		push(ahead, (struct mf_maybe_word){ 0 });
		break;
	case MF_OP_POP_FLAGS:
		pop(ahead);
		break;
	case MF_OP_SHORT_BRANCH ... MF_OP_SHORT_BRANCH + MF_OP_CONDITION_BITS:
		return branch(ahead, at->immediate);
	case MF_OP_JUMP:
	case MF_OP_SHORT_JUMP:
		return jump(ahead, at->immediate);
	case MF_OP_CALL:
		return call(ahead);
	case MF_OP_INDIRECT:
		return run_indirect(ahead, at);
	case MF_OP_RETURN:
		return MF_SIGHT_RETURN;
	case MF_OP_LEAVE:
		ahead->path.is_at_leave = true;
		return MF_SIGHT_LEAVE;
	case MF_OP_HALT:
	case MF_OP_BREAKPOINT:
		restart(ahead);
		break;
	default:
		if (at->has_operands)
			assign(ahead, at);
	}
	return MF_SIGHT_NOTHING;
}

static bool fetch(struct mf_lookahead *ahead, uint64_t pc, struct mf_decoded *ret)
{
	if (!mf_span_holds(ahead->code, pc))
		return false;
	if (!mf_span_holds(ahead->fetched, pc) ||
	    ahead->fetched.end < MF_MIN(pc + MF_LONGEST_INSTRUCTION, ahead->code.end)) {
		ahead->fetched = (struct mf_span){ pc, pc + MF_MIN(sizeof ahead->bytes, ahead->code.end - pc) };
		if (!mf_snapshot_read(ahead->step->code, pc, ahead->bytes, mf_span_size(ahead->fetched))) {
			ahead->fetched.end = pc;
			return false;
		}
	}
	return mf_decode(ahead->bytes + (pc - ahead->fetched.start), ahead->fetched.end - pc, ret);
}

// A path that leads to no instruction, or to one that stops the JVM, starts again, and takes its branches the other
// way.
static enum mf_sight run(struct mf_lookahead *ahead)
{
	uint64_t *pc = &ahead->path.registers.value[MF_RIP];
	struct mf_decoded at;
	if (!fetch(ahead, *pc, &at) || (at.map == MF_MAP_0F && at.opcode == MF_OP_0F_UNDEFINED)) {
		restart(ahead);
		return MF_SIGHT_NOTHING;
	}
	*pc += at.length;
	if (at.map == MF_MAP_ONE_BYTE)
		return run_one_byte(ahead, &at);
	bool is_branch = at.map == MF_MAP_0F && (at.opcode & ~MF_OP_CONDITION_BITS) == MF_OP_0F_BRANCH;
	return is_branch ? branch(ahead, at.immediate) : MF_SIGHT_NOTHING;
}

void mf_lookahead_start(struct mf_lookahead *ahead, const struct mf_frame_step *step, struct mf_span code, size_t steps)
{
	ahead->step = step;
	ahead->code = code;
	ahead->steps_left = steps;
	ahead->fetched = (struct mf_span){ 0 };
	memset(ahead->branches, 0, sizeof ahead->branches);
	restart(ahead);
}

enum mf_sight mf_lookahead_next(struct mf_lookahead *ahead)
{
	if (ahead->path.is_at_leave) {
		ahead->path.is_at_leave = false;
		set(ahead, MF_RSP, get(ahead, MF_RBP));
		set(ahead, MF_RBP, pop(ahead));
	}
	while (ahead->steps_left) {
		ahead->steps_left--;
		enum mf_sight sight = run(ahead);
		if (sight != MF_SIGHT_NOTHING)
			return sight;
		if (++ahead->path.steady_steps == STEADY_STEPS)
			return MF_SIGHT_STEADY;
	}
	return MF_SIGHT_LOST;
}
