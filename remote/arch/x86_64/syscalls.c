#include "arch/syscalls.h"

#include "base/util.h"

// mov $number,%eax; syscall
long mf_syscall_made_at(const unsigned char code[MF_SYSCALL_CODE_SIZE])
{
	enum { LOAD_EAX = 0xb8 };
	return code[0] == LOAD_EAX ? mf_load_int32(code + 1) : MF_NO_SYSCALL;
}
