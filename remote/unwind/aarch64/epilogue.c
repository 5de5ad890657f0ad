#include "unwind/epilogue.h"

#include "target/aarch64/code.h"

// x19 to x30: the registers that a caller gets back, and its pc.
#define TRACKED (MF_X30 - MF_X19 + 1)
// A path that starts in a prologue stores each of them once.
#define MAX_STORES (2 * (size_t)TRACKED)
#define MAX_PENDING_PATHS 4096

// In terms of the registers at the pc: one of them plus the offset, or the word that lies there.
struct value {
	enum { UNKNOWN, SUM, LOADED } kind;
	unsigned base; // MF_NO_REGISTER for a constant
	int64_t offset;
};

struct store {
	struct value address, value;
};

struct path {
	uint64_t pc;
	struct value registers[MF_GENERAL_REGISTERS];
	struct store stores[MAX_STORES];
	size_t store_count;
	bool has_restored; // the return address
};

static const struct value unknown = { UNKNOWN, MF_NO_REGISTER, 0 };

static struct value value_of(const struct path *path, unsigned number)
{
	return number < MF_GENERAL_REGISTERS ? path->registers[number] : unknown;
}

static void assign(struct path *path, unsigned number, struct value value)
{
	if (number < MF_GENERAL_REGISTERS)
		path->registers[number] = value;
}

static struct value plus(struct value value, int64_t offset)
{
	if (value.kind == LOADED && !offset)
		return value;
	return value.kind == SUM && !__builtin_add_overflow(value.offset, offset, &value.offset) ? value : unknown;
}

static bool is_on_stack(struct value address)
{
	return address.kind == SUM && (address.base == MF_SP || address.base == MF_FP);
}

static bool is_tracked(unsigned number)
{
	return number >= MF_X19 && number <= MF_X30;
}

static struct store *find_store(struct path *path, struct value address)
{
	for (struct store *store = path->stores; store < path->stores + path->store_count; store++)
		if (store->address.base == address.base && store->address.offset == address.offset)
			return store;
	return NULL;
}

// How far the sp is from x29 at the pc is not known, so a store by one of them may fill a slot that the other reads.
static bool may_be_saved_later(const struct path *path, unsigned number, struct value address)
{
	for (const struct store *store = path->stores; store < path->stores + path->store_count; store++)
		if (store->address.base != address.base && store->value.kind == SUM && store->value.base == number &&
		    !store->value.offset && number != MF_FP)
			return true;
	return false;
}

static void access_word(struct path *path, enum mf_operation operation, unsigned number, struct value address)
{
	struct store *earlier = is_on_stack(address) ? find_store(path, address) : NULL;
	if (operation == MF_OP_LOAD) {
		bool is_there = is_on_stack(address) && !may_be_saved_later(path, number, address);
		struct value loaded = { is_there ? LOADED : UNKNOWN, address.base, address.offset };
		assign(path, number, earlier ? earlier->value : loaded);
		path->has_restored |= number == MF_X30;
	} else if (earlier) {
		earlier->value = value_of(path, number);
	} else if (is_on_stack(address) && is_tracked(number) && path->store_count < MAX_STORES) {
		path->stores[path->store_count++] = (struct store){ address, value_of(path, number) };
	}
}

static void access_memory(struct path *path, const struct mf_decoded *at)
{
	struct value base = value_of(path, at->base);
	if (at->first != MF_NO_REGISTER)
		access_word(path, at->operation, at->first, plus(base, at->value));
	if (at->second != MF_NO_REGISTER)
		access_word(path, at->operation, at->second, plus(base, at->value + (int64_t)MF_WORD));
	if (at->writeback)
		assign(path, at->base, plus(base, at->writeback));
}

static void call(struct path *path)
{
	for (unsigned number = 0; number < MF_SP; number++)
		if (!(MF_CALLEE_SAVED_MASK >> number & 1))
			path->registers[number] = unknown;
	path->has_restored = false;
}

static void execute(struct path *path, const struct mf_decoded *at)
{
	struct value addend = value_of(path, at->second);
	bool adds_constant = addend.kind == SUM && addend.base == MF_NO_REGISTER && addend.offset != INT64_MIN;
	switch (at->operation) {
	case MF_OP_CALL:
	case MF_OP_CALL_REGISTER:
		call(path);
		break;
	case MF_OP_LOAD:
	case MF_OP_STORE:
		access_memory(path, at);
		break;
	case MF_OP_CONSTANT:
		assign(path, at->first, (struct value){ SUM, MF_NO_REGISTER, at->value });
		break;
	case MF_OP_ADD:
		assign(path, at->first, plus(value_of(path, at->base), at->value));
		break;
	case MF_OP_ADD_REGISTER:
		assign(path, at->first,
		       adds_constant ? plus(value_of(path, at->base), addend.offset * at->value) : unknown);
		break;
	default:
		assign(path, at->first, unknown);
	}
	for (mf_register_mask left = at->clobbered; left; left &= left - 1)
		assign(path, (unsigned)__builtin_ctzll(left), unknown);
}

// False if the value cannot be had from the registers at the pc.
static bool express(struct value value, struct value cfa, unsigned number, struct mf_register_rule *ret)
{
	bool is_by_cfa = value.kind == LOADED && value.base == cfa.base;
	int64_t offset = value.offset - (is_by_cfa ? cfa.offset : 0);
	bool is_known = value.kind != UNKNOWN && value.base != MF_NO_REGISTER && offset == (int32_t)offset;
	*ret = (struct mf_register_rule){ (int32_t)offset, (uint8_t)number,
					  (uint8_t)(is_by_cfa ? MF_BASE_CFA : value.base),
					  value.kind == LOADED ? MF_RECIPE_LOAD : MF_RECIPE_ADD };
	if (!is_known)
		*ret = (struct mf_register_rule){ .number = (uint8_t)number, .recipe = MF_RECIPE_LOST };
	return is_known;
}

static bool make_rule(const struct path *path, unsigned link, struct mf_rule *ret)
{
	struct value cfa = path->registers[MF_SP];
	struct mf_rule rule = { .kind = MF_RULE_PLAIN, .count = 1 };
	if (!is_on_stack(cfa) || cfa.offset < 0 || !express(cfa, cfa, 0, &rule.cfa) ||
	    !express(value_of(path, link), cfa, MF_PC, &rule.changed[0]))
		return false;
	MF_EACH_IN(number, mf_callee_saved) {
		struct value value = path->registers[*number];
		if (value.kind != SUM || value.base != *number || value.offset)
			express(value, cfa, *number, &rule.changed[rule.count++]);
	}
	*ret = rule;
	return true;
}

struct search {
	struct mf_target *target;
	struct mf_code_copy code;
	bool *visited;	      // by instruction
	bool may_have_record; // at the pc; a jump out of the function is then no tail call
	MF_VEC(struct path) pending;
};

// To avoid an erratum of the Cortex-A53, a linker may move an instruction out of its function, and add a jump back.
static struct mf_decoded fetch(const struct search *search, uint64_t pc)
{
	struct mf_decoded at = mf_decode_in_copy(&search->code, pc);
	uint64_t away = (uint64_t)at.value;
	uint32_t moved[2];
	if (at.operation != MF_OP_JUMP || mf_span_holds(search->code.span, away) ||
	    !mf_target_read(search->target, away, moved, sizeof moved))
		return at;
	struct mf_decoded back = mf_decode(moved[1], away + MF_INSTRUCTION_SIZE);
	bool comes_back = back.operation == MF_OP_JUMP && (uint64_t)back.value == pc + MF_INSTRUCTION_SIZE;
	return comes_back ? mf_decode(moved[0], away) : at;
}

// Whether the code before `pc` saves x30, and has not just loaded it again.
static bool may_have_record(const struct mf_code_copy *code, uint64_t pc)
{
	bool is_straight = true;
	while (mf_span_holds(code->span, pc -= MF_INSTRUCTION_SIZE)) {
		struct mf_decoded earlier = mf_decode_in_copy(code, pc);
		bool uses_link = earlier.first == MF_X30 || earlier.second == MF_X30;
		is_straight &= !mf_changes_flow(earlier.operation);
		if (uses_link && (earlier.operation == MF_OP_STORE || (earlier.operation == MF_OP_LOAD && is_straight)))
			return earlier.operation == MF_OP_STORE;
	}
	return false;
}

// Whether the straight run of instructions before `pc` has loaded a frame record, as an epilogue does.
static bool has_left_record(const struct mf_code_copy *code, uint64_t pc)
{
	for (struct mf_decoded earlier; mf_step_back_in_run(code, &pc, &earlier);)
		if (earlier.operation == MF_OP_LOAD && earlier.first == MF_FP && earlier.second == MF_X30)
			return true;
	return false;
}

static void follow_later(struct search *search, const struct path *path)
{
	if (search->pending.count < MAX_PENDING_PATHS)
		(void)mf_vec_push(&search->pending, *path);
}

enum ending { LEADS_NOWHERE, JUMPS_AWAY, RETURNS };

// `link` gets the register that has the return address.
static enum ending follow_path(struct search *search, struct path *path, unsigned *link)
{
	struct mf_span function = search->code.span;
	*link = MF_X30;
	while (mf_span_holds(function, path->pc) &&
	       !search->visited[(path->pc - function.start) / MF_INSTRUCTION_SIZE]) {
		search->visited[(path->pc - function.start) / MF_INSTRUCTION_SIZE] = true;
		struct mf_decoded at = fetch(search, path->pc);
		uint64_t next = path->pc + MF_INSTRUCTION_SIZE;
		if (at.operation == MF_OP_RETURN) {
			*link = at.base == MF_NO_REGISTER ? MF_X30 : at.base;
			return RETURNS;
		}
		// Where a jump through a register leads cannot be told. After an epilogue it is a tail call.
		if (at.operation == MF_OP_JUMP_REGISTER || at.operation == MF_OP_TRAP)
			return at.operation == MF_OP_JUMP_REGISTER && path->has_restored ? JUMPS_AWAY : LEADS_NOWHERE;
		path->pc = (uint64_t)at.value;
		if (at.operation == MF_OP_JUMP && !mf_span_holds(function, path->pc))
			return path->has_restored || !search->may_have_record ? JUMPS_AWAY : LEADS_NOWHERE;
		if (at.operation == MF_OP_BRANCH)
			follow_later(search, path);
		if (at.operation != MF_OP_JUMP)
			path->pc = next;
		execute(path, &at);
	}
	return LEADS_NOWHERE;
}

// What looks like a tail call may be a jump to the function's cold part, so a return counts for more.
void mf_rule_from_epilogue(struct mf_target *target, struct mf_span function, uint64_t pc, struct mf_rule *ret)
{
	*ret = (struct mf_rule){ .kind = MF_RULE_NO_INFO };
	struct search search = { .target = target, .code = mf_copy_code(target, function) };
	search.visited =
		search.code.bytes ? mf_calloc(mf_span_size(function) / MF_INSTRUCTION_SIZE + 1, sizeof(bool)) : NULL;
	search.may_have_record = may_have_record(&search.code, pc);
	struct path path = { .pc = pc, .has_restored = has_left_record(&search.code, pc) };
	for (unsigned number = 0; number < MF_GENERAL_REGISTERS; number++)
		path.registers[number] = (struct value){ SUM, number, 0 };
	while (search.visited) {
		unsigned link;
		enum ending ending = follow_path(&search, &path, &link);
		if (ending == JUMPS_AWAY && ret->kind == MF_RULE_NO_INFO)
			make_rule(&path, link, ret);
		if ((ending == RETURNS && make_rule(&path, link, ret)) || !search.pending.count)
			break;
		path = search.pending.items[--search.pending.count];
	}
	mf_vec_free(&search.pending);
	free(search.visited);
	free(search.code.bytes);
}
