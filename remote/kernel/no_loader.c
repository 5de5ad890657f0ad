// no_loader.c: takes the place of loader.c in a build without the BPF program. Only the first two functions are
// reached.
#include "kernel/loader.h"

struct mf_error *mf_load_program(struct mf_load_request request, struct mf_loaded **ret)
{
	return mf_error_new(MF_UNSUPPORTED, "this build lacks the kernel's copy: install clang and libbpf-dev "
					    "(on Fedora: libbpf-devel), then configure and build again");
}

void mf_unload_program(struct mf_loaded *loaded)
{
}

struct mf_shared *mf_loaded_shared(const struct mf_loaded *loaded)
{
	return NULL;
}

int mf_loaded_clock_program(const struct mf_loaded *loaded)
{
	return -1;
}

bool mf_loaded_set_order(struct mf_loaded *loaded, int pidfd, const struct mf_order *order)
{
	return false;
}

bool mf_loaded_find_thread(struct mf_loaded *loaded, pid_t tid)
{
	return false;
}

void mf_loaded_request_copy(struct mf_loaded *loaded, pid_t tid, uint32_t cpu)
{
}

bool mf_loaded_name_address(struct mf_loaded *loaded, uint64_t address)
{
	return false;
}

void mf_loaded_drain(struct mf_loaded *loaded)
{
}
