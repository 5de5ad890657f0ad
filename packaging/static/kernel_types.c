// kernel_types.c: libbpf reads the kernel's types from /sys. Where that is not mounted, we ask the kernel itself,
// which answers only a process with CAP_SYS_ADMIN.
#include "linking.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <string.h>
#include <unistd.h>

#define KERNELS_OWN "vmlinux" // each module has a set of types too, as has each BPF program

struct btf *load_kernel_types(void) WRAPPER_OF(btf__load_vmlinux_btf);
struct btf *load_from_files(void) ORIGINAL_OF(btf__load_vmlinux_btf);

static bool is_kernels_own(uint32_t id)
{
	char name[sizeof KERNELS_OWN] = "";
	struct bpf_btf_info info = { .name = (uintptr_t)name, .name_len = sizeof name };
	uint32_t size = sizeof info;
	int fd = bpf_btf_get_fd_by_id(id);
	if (fd < 0)
		return false;
	bool is_known = bpf_obj_get_info_by_fd(fd, &info, &size) == 0;
	close(fd);
	return is_known && info.kernel_btf && strcmp(name, KERNELS_OWN) == 0;
}

struct btf *load_kernel_types(void)
{
	struct btf *types = load_from_files();
	for (uint32_t id = 0; !types && bpf_btf_get_next_id(id, &id) == 0;)
		if (is_kernels_own(id))
			types = btf__load_from_kernel_by_id(id);
	return types;
}
