#include "unwind/epilogue.h"

#include "arch/x86_64/instruction.h"
#include "arch/x86_64/opcodes.h"
#include "target/code.h"

// As encoded, in the order of mf_callee_saved.
static const unsigned callee_saved[MF_CALLEE_SAVED_COUNT] = { 3, MF_ENCODED_RBP, 12, 13, 14, 15 };

// In terms of the registers at the pc.
struct value {
	enum { UNKNOWN, FROM_RSP, FROM_RBP } base;
	int64_t offset;
};

struct path {
	uint64_t pc;
	struct value rsp, rbp;
	struct value popped_from[MF_CALLEE_SAVED_COUNT];
	struct value pushed_to[MF_CALLEE_SAVED_COUNT]; // the first push on this path
};

static struct value plus(struct value value, int64_t offset)
{
	return (struct value){ value.base, value.offset + offset };
}

static void push(struct path *path, int encoded)
{
	path->rsp = plus(path->rsp, -(int64_t)MF_WORD);
	for (size_t i = 0; i < MF_CALLEE_SAVED_COUNT; i++)
		if ((int)callee_saved[i] == encoded && !path->pushed_to[i].base)
			path->pushed_to[i] = path->rsp;
}

static void pop(struct path *path, unsigned encoded)
{
	for (size_t i = 0; i < MF_CALLEE_SAVED_COUNT; i++)
		if (callee_saved[i] == encoded)
			path->popped_from[i] = path->rsp;
	if (encoded == MF_ENCODED_RBP)
		path->rbp.base = UNKNOWN;
	path->rsp = encoded == MF_ENCODED_RSP ? (struct value){ UNKNOWN, 0 } : plus(path->rsp, MF_WORD);
}

static struct value value_of(const struct path *path, unsigned encoded)
{
	return encoded == MF_ENCODED_RSP ? path->rsp :
	       encoded == MF_ENCODED_RBP ? path->rbp :
					   (struct value){ UNKNOWN, 0 };
}

// These are all the ways in which a compiler changes rsp or rbp while that register stands for the frame.
static void assign(struct path *path, const struct mf_decoded *at)
{
	unsigned opcode = at->opcode;
	bool has_constant = opcode == MF_OP_ARITHMETIC_8 || opcode == MF_OP_ARITHMETIC_32;
	bool is_arithmetic = mf_is_arithmetic(opcode);
	bool to_reg =
		opcode == MF_OP_MOVE_TO_REG || opcode == MF_OP_LOAD_ADDRESS || (is_arithmetic && opcode & MF_OP_TO_REG);
	bool to_operand =
		!to_reg && at->operand_is_register &&
		(opcode == MF_OP_MOVE_TO_OPERAND || is_arithmetic || (has_constant && at->reg != MF_OPERATION_COMPARE));
	unsigned target = to_reg ? at->reg : at->operand;
	if (!at->has_operands || !at->is_wide || (!to_reg && !to_operand))
		return;
	struct value result = { UNKNOWN, 0 };
	if (has_constant && (at->reg == MF_OPERATION_ADD || at->reg == MF_OPERATION_SUBTRACT))
		result = plus(value_of(path, target), at->reg == MF_OPERATION_ADD ? at->immediate : -at->immediate);
	else if (opcode == MF_OP_LOAD_ADDRESS && at->operand_is_offset)
		result = plus(value_of(path, at->operand), at->displacement);
	else if ((opcode == MF_OP_MOVE_TO_REG || opcode == MF_OP_MOVE_TO_OPERAND) && at->operand_is_register)
		result = value_of(path, to_reg ? at->operand : at->reg);
	if (target == MF_ENCODED_RSP)
		path->rsp = result;
	else if (target == MF_ENCODED_RBP)
		path->rbp = result;
}

static void execute(struct path *path, const struct mf_decoded *at)
{
	unsigned opcode = at->opcode;
	if (opcode == MF_OP_LEAVE)
		path->rsp = path->rbp;
	if ((opcode & ~(unsigned)MF_OP_REGISTER_BITS) == MF_OP_PUSH_REGISTER)
		push(path, (int)at->opcode_register);
	else if (opcode == MF_OP_PUSH_8 || opcode == MF_OP_PUSH_32 ||
		 (opcode == MF_OP_INDIRECT && at->reg == MF_OPERATION_PUSH))
		push(path, -1);
	else if ((opcode & ~(unsigned)MF_OP_REGISTER_BITS) == MF_OP_POP_REGISTER || opcode == MF_OP_LEAVE)
		pop(path, opcode == MF_OP_LEAVE ? MF_ENCODED_RBP : at->opcode_register);
	else
		assign(path, at);
}

enum flow { GOES_ON, BRANCHES, JUMPS, RETURNS, ENDS };

static enum flow follow(struct path *path, const struct mf_decoded *at)
{
	unsigned opcode = at->opcode;
	if (at->map == MF_MAP_0F)
		return opcode == MF_OP_0F_UNDEFINED				     ? ENDS :
		       (opcode & ~(unsigned)MF_OP_CONDITION_BITS) == MF_OP_0F_BRANCH ? BRANCHES :
										       GOES_ON;
	if (at->map != MF_MAP_ONE_BYTE)
		return GOES_ON;
	if ((opcode & ~(unsigned)MF_OP_CONDITION_BITS) == MF_OP_SHORT_BRANCH)
		return BRANCHES;
	if (opcode == MF_OP_JUMP || opcode == MF_OP_SHORT_JUMP)
		return JUMPS;
	if (opcode == MF_OP_RETURN)
		return RETURNS;
	// Where an indirect jump leads cannot be told. After an epilogue it is a tail call.
	if (opcode == MF_OP_INDIRECT && at->reg == MF_OPERATION_JUMP)
		return path->popped_from[0].base || path->popped_from[1].base ? RETURNS : ENDS;
	if (opcode == MF_OP_BREAKPOINT)
		return ENDS;
	execute(path, at);
	return GOES_ON;
}

static bool make_rule(const struct path *path, struct mf_rule *ret)
{
	struct value cfa = plus(path->rsp, MF_WORD);
	if (!cfa.base || cfa.offset <= 0 || cfa.offset > INT32_MAX)
		return false;
	struct mf_rule rule = {
		.kind = MF_RULE_PLAIN,
		.count = 1,
		.cfa = { .offset = (int32_t)cfa.offset,
			 .base = cfa.base == FROM_RSP ? MF_RSP : MF_RBP,
			 .recipe = MF_RECIPE_ADD },
		.changed = { { -(int32_t)MF_WORD, MF_RIP, MF_BASE_CFA, MF_RECIPE_LOAD } },
	};
	for (size_t i = 0; i < MF_CALLEE_SAVED_COUNT; i++) {
		struct value slot = path->popped_from[i];
		// A register that is yet to be pushed to that slot still has its caller's value.
		if (!slot.base || (slot.base == path->pushed_to[i].base && slot.offset == path->pushed_to[i].offset))
			continue;
		rule.changed[rule.count++] =
			(struct mf_register_rule){ (int32_t)(slot.offset - cfa.offset), mf_callee_saved[i], MF_BASE_CFA,
						   slot.base == cfa.base ? MF_RECIPE_LOAD : MF_RECIPE_LOST };
	}
	*ret = rule;
	return true;
}

struct search {
	struct mf_code_copy code;
	bool *visited; // by offset
	MF_VEC(struct path) pending;
};

// Gives true if the path leaves the function, by a return or a tail call.
static bool follow_path(struct search *search, struct path *path)
{
	struct mf_span function = search->code.span;
	while (mf_span_holds(function, path->pc) && !search->visited[path->pc - function.start]) {
		size_t offset = path->pc - function.start;
		struct mf_decoded at;
		search->visited[offset] = true;
		if (!mf_decode(search->code.bytes + offset, mf_span_size(function) - offset, &at))
			return false;
		enum flow flow = follow(path, &at);
		path->pc += at.length;
		struct path taken = *path;
		taken.pc += (uint64_t)at.immediate;
		if (flow == RETURNS || (flow == JUMPS && !mf_span_holds(function, taken.pc)))
			return true;
		if (flow == ENDS || (flow == BRANCHES && !mf_vec_push(&search->pending, taken)))
			return false;
		if (flow == JUMPS)
			*path = taken;
	}
	return false;
}

void mf_rule_from_epilogue(struct mf_target *target, struct mf_span function, uint64_t pc, struct mf_rule *ret)
{
	*ret = (struct mf_rule){ .kind = MF_RULE_NO_INFO };
	struct search search = { .code = mf_copy_code(target, function) };
	search.visited = search.code.bytes ? mf_calloc(mf_span_size(function), sizeof *search.visited) : NULL;
	struct path path = { .pc = pc, .rsp.base = FROM_RSP, .rbp.base = FROM_RBP };
	while (search.visited && !(follow_path(&search, &path) && make_rule(&path, ret)) && search.pending.count)
		path = search.pending.items[--search.pending.count];
	mf_vec_free(&search.pending);
	free(search.visited);
	free(search.code.bytes);
}
