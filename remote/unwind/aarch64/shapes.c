#include "unwind/aarch64/shapes.h"

#include <sys/syscall.h>

#define SVC_AND_COMPARE "01 00 00 d4 1f 00 00 f1" // svc #0; cmp x0, #0
#define SAVE_RECORD_AT_X1 "3d 78 00 a9"		  // stp x29, x30, [x1]
// A landing pad, and what signs the return address.
#define MAX_LIBFFI_PREAMBLE (6 * MF_INSTRUCTION_SIZE)

bool mf_is_after_clone(const struct mf_code_excerpt *code, uint64_t pc)
{
	for (uint64_t svc = pc - 2 * MF_INSTRUCTION_SIZE; svc < pc; svc += MF_INSTRUCTION_SIZE) {
		struct mf_decoded move = mf_decode_in_excerpt(code, svc - MF_INSTRUCTION_SIZE);
		if (mf_code_matches(code, svc, SVC_AND_COMPARE) && move.operation == MF_OP_CONSTANT &&
		    move.first == MF_X8 && (move.value == SYS_clone || move.value == SYS_clone3))
			return true;
	}
	return false;
}

bool mf_is_libffi_call(const struct mf_code_excerpt *code, uint64_t start)
{
	for (uint64_t at = start; at <= start + MAX_LIBFFI_PREAMBLE; at += MF_INSTRUCTION_SIZE)
		if (mf_code_matches(code, at, SAVE_RECORD_AT_X1))
			return true;
	return false;
}
