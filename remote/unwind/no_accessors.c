// no_accessors.c: takes the place of accessors.c in a build without libunwind. Every handle is then
// MF_PYTHON_ONLY, so no step is ever asked for.
#include "unwind/accessors.h"

struct mf_accessors {
	char unused;
};

const char *mf_why_no_native_frames(void)
{
	return "native frames are unavailable: mixedframes was built without libunwind";
}

struct mf_accessors *mf_accessors_create(struct mf_modules *modules)
{
	return mf_calloc(1, sizeof(struct mf_accessors));
}

void mf_accessors_destroy(struct mf_accessors *accessors)
{
	free(accessors);
}

enum mf_unwind_status mf_accessors_step(struct mf_accessors *accessors, struct mf_instruction at,
					const struct mf_registers *registers, struct mf_stack_reader stack,
					struct mf_step *ret)
{
	return MF_UNWIND_NO_INFO;
}

bool mf_ptrace_reader_open(struct mf_ptrace_reader *reader, struct mf_accessors *accessors, pid_t tid,
			   struct mf_registers *registers, struct mf_stack_reader *stack)
{
	return false;
}

void mf_ptrace_reader_close(struct mf_ptrace_reader *reader)
{
}
