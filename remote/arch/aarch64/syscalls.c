#include "arch/syscalls.h"

#include "arch/aarch64/instruction.h"
#include "base/util.h"

// mov x8, #number; svc. In a stop, the pc is at the svc.
long mf_syscall_made_at(const unsigned char code[MF_SYSCALL_CODE_SIZE])
{
	uint32_t last = (uint32_t)mf_load_int32(code + MF_INSTRUCTION_SIZE);
	struct mf_decoded move = mf_decode(last == MF_SVC ? (uint32_t)mf_load_int32(code) : last, 0);
	return move.operation == MF_OP_CONSTANT && move.first == MF_X8 ? move.value : MF_NO_SYSCALL;
}
