// Every wait under ctypes or cffi needs the frame pointer of libffi's call. ffi_call_unix64 points rbp at four words
// just above the callee's arguments on the stack, and has copied its own return address into the last of them. With no
// such arguments the place is fixed, and can be checked.
#include "unwind/missing_register.h"

#include "kernel/protocol.h"
#include "target/x86_64/code.h"

#define CALL "41 ff d3"		 // call *%r11
#define AFTER_CALL "48 8d 65 18" // lea 24(%rbp),%rsp
#define RETURN_SLOT (3 * MF_WORD)

static bool is_call_and_its_caller(struct mf_walker *walker, uint64_t pc, uint64_t return_address)
{
	unsigned char code[sizeof CALL AFTER_CALL];
	size_t size = mf_pattern_length(CALL " " AFTER_CALL);
	struct mf_module *module = mf_modules_find(walker->modules, pc);
	uint64_t callee;
	return module && mf_snapshot_read(&walker->code, pc - mf_pattern_length(CALL), code, size) &&
	       mf_bytes_match(code, size, CALL " " AFTER_CALL) &&
	       mf_follows_call(&walker->code, return_address, &callee) && callee &&
	       callee == mf_module_function_span(module, pc).start;
}

bool mf_find_missing_register(struct mf_walk *walk, const struct mf_native_frame *frame)
{
	struct mf_walker *walker = walk->walker;
	uint64_t return_address;
	if (frame->interrupted || !walk->stack.read(walk->stack.arg, frame->sp + RETURN_SLOT, &return_address))
		return false;
	uint64_t key = mf_mix(frame->pc, return_address);
	if (!mf_map_get(&walker->libffi_calls, key) &&
	    (walk->flags & MF_WALK_KNOWN_RULES || !is_call_and_its_caller(walker, frame->pc, return_address) ||
	     !mf_map_put(&walker->libffi_calls, key, walker)))
		return false;
	mf_register_set(&walk->registers, MF_RBP, frame->sp);
	return true;
}
