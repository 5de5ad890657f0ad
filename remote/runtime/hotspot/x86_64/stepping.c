#include "runtime/hotspot/x86_64/stepping.h"

#include "arch/x86_64/instruction.h"
#include "arch/x86_64/opcodes.h"
#include "target/code.h"

// mov offset(%r15),%rsp, which goes back to where the virtual thread was mounted.
#define RETURN_BARRIER "49 8b a7"

bool mf_jvm_follows_call(struct mf_snapshot *code, uint64_t address, uint64_t *callee)
{
	// The JVM calls by an offset, through a register, or through a field that a register points to.
	static const size_t lengths[] = { 5, 2, 3 };
	unsigned char bytes[MF_WORD];
	if (!mf_snapshot_read(code, address - sizeof bytes, bytes, sizeof bytes))
		return false;
	MF_EACH_IN(length, lengths) {
		struct mf_decoded at;
		if (!mf_decode(bytes + sizeof bytes - *length, *length, &at) || at.length != *length ||
		    at.map != MF_MAP_ONE_BYTE)
			continue;
		*callee = at.opcode == MF_OP_CALL ? address + (uint64_t)at.immediate : 0;
		if (at.opcode == MF_OP_CALL || (at.opcode == MF_OP_INDIRECT && at.reg == MF_OPERATION_CALL))
			return true;
	}
	return false;
}

bool mf_jvm_is_return_barrier(struct mf_snapshot *code, uint64_t address)
{
	unsigned char bytes[MF_WORD];
	uint64_t callee;
	return mf_snapshot_read(code, address, bytes, sizeof bytes) &&
	       mf_bytes_match(bytes, sizeof bytes, RETURN_BARRIER) && !mf_jvm_follows_call(code, address, &callee);
}

bool mf_jvm_is_return_address(struct mf_jvm_stepping *stepping, uint64_t address)
{
	struct mf_jvm *jvm = stepping->jvm;
	struct mf_snapshot *code = stepping->step->code;
	uint64_t callee;
	if (!mf_code_cache_heap(&jvm->code_cache, address))
		return stepping->may_return_to_native && mf_follows_call(code, address, NULL);
	if (address == jvm->code_cache.call_stub_return ||
	    mf_codelet_kind(&jvm->code_cache, address) >= MF_CODELET_RETURN)
		return true;
	struct mf_blob *blob = mf_jvm_blob(jvm, code, address);
	if (!blob)
		return false;
	if (blob->kind == MF_BLOB_METHOD && (address == blob->deopt_handlers[0] || address == blob->deopt_handlers[1] ||
					     mf_blob_exact_label(jvm, code, blob, address)))
		return true;
	return mf_jvm_follows_call(code, address, &callee) ||
	       (!mf_blob_is_nmethod(blob) && mf_jvm_is_return_barrier(code, address));
}

bool mf_jvm_return_by_record(struct mf_jvm_stepping *stepping, uint64_t record, uint64_t sp)
{
	struct mf_maybe_word fp = mf_lookahead_word(&stepping->ahead, record);
	struct mf_maybe_word pc = mf_lookahead_word(&stepping->ahead, record + MF_WORD);
	if (!pc.is_known || !mf_jvm_is_return_address(stepping, pc.value))
		return false;
	// Java code saves no other register for its caller.
	struct mf_registers *caller = stepping->step->registers;
	caller->known = 0;
	mf_register_set(caller, MF_RIP, pc.value);
	mf_register_set(caller, MF_RSP, sp);
	if (fp.is_known)
		mf_register_set(caller, MF_RBP, fp.value);
	return true;
}

void mf_jvm_go_on_at(struct mf_jvm_stepping *stepping, uint64_t pc, uint64_t sp)
{
	struct mf_registers *caller = stepping->step->registers;
	*caller = stepping->ahead.path.registers;
	caller->known &= MF_CALLEE_SAVED_MASK;
	mf_register_set(caller, MF_RIP, pc);
	// The code may go on to make room for arguments, which is not the caller's.
	mf_register_set(caller, MF_RSP, MF_MAX(sp, stepping->step->frame->sp));
}

static bool return_to(struct mf_jvm_stepping *stepping, uint64_t pc, uint64_t sp)
{
	if (!pc || !mf_jvm_is_return_address(stepping, pc))
		return false;
	mf_jvm_go_on_at(stepping, pc, sp);
	return true;
}

// A handler lies in the same blob as the return address, which it gets in rdx.
static bool is_on_way_to_handler(const struct mf_jvm_stepping *stepping)
{
	const struct mf_lookahead_path *path = &stepping->ahead.path;
	const struct mf_blob *blob = mf_jvm_blob(stepping->jvm, stepping->step->code, path->destination);
	return blob && mf_register_known(&path->registers, MF_RDX) &&
	       mf_span_holds(blob->code, path->registers.value[MF_RDX]);
}

bool mf_jvm_return_at_end(struct mf_jvm_stepping *stepping, enum mf_sight sight)
{
	const struct mf_lookahead_path *path = &stepping->ahead.path;
	uint64_t sp = path->registers.value[MF_RSP];
	if (sight == MF_SIGHT_LOST || !mf_register_known(&path->registers, MF_RSP))
		return false;
	// The interpreter returns by a jump. An exception goes to its handler with the return address in a register.
	if (sight == MF_SIGHT_REGISTER_JUMP) {
		if (return_to(stepping, path->destination, sp))
			return true;
		MF_EACH_IN(popped, path->last_popped)
			if (return_to(stepping, *popped, sp))
				return true;
		if (is_on_way_to_handler(stepping) && return_to(stepping, path->registers.value[MF_RDX], sp))
			return true;
	}
	struct mf_maybe_word top = mf_lookahead_word(&stepping->ahead, sp);
	return top.is_known && return_to(stepping, top.value, sp + MF_WORD);
}

bool mf_jvm_return_by_size(struct mf_jvm_stepping *stepping, const struct mf_blob *blob)
{
	const struct mf_registers *registers = &stepping->ahead.path.registers;
	uint64_t cfa = registers->value[MF_RSP] + blob->frame_size;
	return blob->frame_size && mf_register_known(registers, MF_RSP) &&
	       mf_jvm_return_by_record(stepping, cfa - MF_FRAME_RECORD_SIZE, cfa);
}

// Most jumps to another blob are in place of a return, but some leave the frame as it is.
bool mf_jvm_return_at_jump(struct mf_jvm_stepping *stepping, const struct mf_blob *blob)
{
	const struct mf_blob *next = mf_jvm_blob(stepping->jvm, stepping->step->code, stepping->ahead.path.destination);
	bool keeps_frame = next && (next->kind == MF_BLOB_EXCEPTION ||
				    (next->kind == MF_BLOB_DEOPTIMISER && blob->kind == MF_BLOB_METHOD));
	return keeps_frame ? mf_jvm_return_by_size(stepping, blob) : mf_jvm_return_at_end(stepping, MF_SIGHT_JUMP_AWAY);
}

// The code that passes an exception on may never return, or return to a handler that we cannot know. But its frame is
// whole at its call.
bool mf_jvm_return_at_first_call(struct mf_jvm_stepping *stepping, const struct mf_blob *blob)
{
	enum mf_sight sight;
	mf_lookahead_start(&stepping->ahead, stepping->step, blob->code, MF_JVM_MOST_STEPS);
	do
		sight = mf_lookahead_next(&stepping->ahead);
	while (sight == MF_SIGHT_PUSH || sight == MF_SIGHT_STEADY);
	return sight == MF_SIGHT_CALL && mf_jvm_return_by_size(stepping, blob);
}
