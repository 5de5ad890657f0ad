#include "merge/libraries.h"

#include "common/cli.h"
#include "common/text.h"

#include <string.h>

static bool starts_with_any(const char *text, const char *const *starts, size_t count)
{
	for (size_t i = 0; text && i < count; i++)
		if (text_starts_with(text, starts[i]))
			return true;
	return false;
}

enum library_call library_call_of(const struct mf_frame *frame)
{
	// "MPI." is mpi4py's module.
	static const char *const modules[] = { "MPI.",	  "libmpi.",  "libmpi_",   "libmpich", "libnccl",
					       "librccl", "libcuda.", "libcudart", "libamdhip" };
	// These are often linked into another library.
	static const char *const functions[] = { "MPI_", "PMPI_", "nccl", "gloo::" };
	static const char *const polls[] = { "Test", "Iprobe", "iprobe", "Improbe", "improbe", ".test", "Query" };
	const char *function = frame->function ? frame->function : "";
	if (!starts_with_any(frame->module, modules, COUNT(modules)) &&
	    !starts_with_any(function, functions, COUNT(functions)))
		return LIBRARY_NONE;
	for (size_t i = 0; i < COUNT(polls); i++)
		if (strstr(function, polls[i]))
			return LIBRARY_POLLS;
	return strstr(function, "gloo::") == function && !strstr(function, "gloo::transport") ? LIBRARY_COLLECTIVE :
												LIBRARY_WAITS;
}

bool library_is_libc(const char *module)
{
	static const char *const names[] = { "libc.", "libc-", "libpthread", "ld-musl", "libm.", "libm-", "[vdso]" };
	return starts_with_any(module, names, COUNT(names));
}
