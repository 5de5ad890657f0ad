#include "kernel/loader.h"

#include "kernel/refusal.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"mf_bpf_object:\n"
	".incbin \"obj/remote/kernel/copier.bpf\"\n"
	"mf_bpf_object_end:\n"
	".popsection");
__attribute__((visibility("hidden"))) extern const char mf_bpf_object[], mf_bpf_object_end[];

struct mf_loaded {
	struct bpf_object *object;
	struct ring_buffer *ring;
	struct mf_load_request request;
	size_t drained; // bytes, in the drain under way
	struct mf_shared *shared;
	int orders, on_clock, on_request, name_address, find_thread; // the object's descriptors
};

static int program_fd(const struct mf_loaded *loaded, const char *name)
{
	return bpf_program__fd(bpf_object__find_program_by_name(loaded->object, name));
}

// libbpf goes on until the ring is empty, which it never is while the kernel makes copies faster than we take them.
static int pass_on(void *arg, void *part, size_t size)
{
	struct mf_loaded *loaded = arg;
	loaded->request.receive(loaded->request.arg, part, size);
	loaded->drained += size;
	return loaded->drained < loaded->request.ring_size ? 0 : -EAGAIN;
}

// False leaves errno set.
static bool load(struct mf_loaded *loaded, struct mf_load_request request)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "mf");
	struct bpf_object *object = loaded->object =
		bpf_object__open_mem(mf_bpf_object, (size_t)(mf_bpf_object_end - mf_bpf_object), &options);
	if (!object)
		return false;
	struct bpf_map *ring = bpf_object__find_map_by_name(object, "ring");
	bpf_map__set_max_entries(ring, request.ring_size);
	bpf_program__set_autoload(bpf_object__find_program_by_name(object, "on_clock"), request.has_clock);
	if (bpf_object__load(object) != 0)
		return false;
	loaded->orders = bpf_object__find_map_fd_by_name(object, "orders");
	loaded->on_clock = program_fd(loaded, "on_clock");
	loaded->on_request = program_fd(loaded, "on_request");
	loaded->name_address = program_fd(loaded, "name_address");
	loaded->find_thread = program_fd(loaded, "find_thread");
	void *shared = mmap(NULL, sizeof *loaded->shared, PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_object__find_map_fd_by_name(object, "mf.bss"), 0);
	if (shared == MAP_FAILED)
		return false;
	loaded->shared = shared;
	loaded->request = request;
	loaded->ring = ring_buffer__new(bpf_map__fd(ring), pass_on, loaded, NULL);
	return loaded->ring != NULL;
}

// libbpf takes a probe that failed for lack of a descriptor for a feature that the kernel lacks, and gives some other
// error later. Gives that shortage, if there is one, in place of `reason`.
static int look_for_shortage(int reason)
{
	enum { DESCRIPTORS_FOR_LOADING = 16 }; // for the maps, the programs, their types and a probe
	int trials[DESCRIPTORS_FOR_LOADING];
	size_t count = 0;
	while (count < MF_COUNT(trials) && (trials[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
		count++;
	if (count < MF_COUNT(trials) && reason != EPERM)
		reason = errno;
	while (count)
		close(trials[--count]);
	return reason;
}

struct mf_error *mf_load_program(struct mf_load_request request, struct mf_loaded **ret)
{
	struct mf_loaded *loaded = mf_calloc(1, sizeof *loaded);
	if (!loaded)
		return mf_error_no_memory();
	libbpf_print_fn_t print = libbpf_set_print(NULL);
	int reason = load(loaded, request) ? 0 : errno;
	libbpf_set_print(print);
	if (reason) {
		mf_unload_program(loaded);
		return mf_explain_refusal("load a BPF program", look_for_shortage(reason));
	}
	*ret = loaded;
	return NULL;
}

void mf_unload_program(struct mf_loaded *loaded)
{
	if (!loaded)
		return;
	ring_buffer__free(loaded->ring);
	if (loaded->shared)
		munmap(loaded->shared, sizeof *loaded->shared);
	bpf_object__close(loaded->object);
	free(loaded);
}

struct mf_shared *mf_loaded_shared(const struct mf_loaded *loaded)
{
	return loaded->shared;
}

int mf_loaded_clock_program(const struct mf_loaded *loaded)
{
	return loaded->on_clock;
}

bool mf_loaded_set_order(struct mf_loaded *loaded, int pidfd, const struct mf_order *order)
{
	return (order ? bpf_map_update_elem(loaded->orders, &pidfd, order, BPF_ANY) :
			bpf_map_delete_elem(loaded->orders, &pidfd)) == 0;
}

bool mf_loaded_find_thread(struct mf_loaded *loaded, pid_t tid)
{
	loaded->shared->wanted_tid = (uint64_t)tid;
	loaded->shared->found.tid = 0;
	union bpf_iter_link_info which = { .task.tid = (uint32_t)tid };
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &which, .iter_info_len = sizeof which);
	int link = mf_opened(bpf_link_create(loaded->find_thread, 0, BPF_TRACE_ITER, &options));
	if (link < 0)
		return false;
	int iterator = mf_opened(bpf_iter_create(link));
	char nothing;
	bool has_searched = iterator >= 0 && read(iterator, &nothing, sizeof nothing) == 0;
	if (iterator >= 0)
		close(iterator);
	close(link);
	return has_searched;
}

static bool run(int program, uint64_t argument, uint32_t flags, uint32_t cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &argument, .ctx_size_in = sizeof argument, .flags = flags,
		    .cpu = cpu);
	return bpf_prog_test_run_opts(program, &options) == 0;
}

void mf_loaded_request_copy(struct mf_loaded *loaded, pid_t tid, uint32_t cpu)
{
	run(loaded->on_request, (uint64_t)tid, BPF_F_TEST_RUN_ON_CPU, cpu);
}

bool mf_loaded_name_address(struct mf_loaded *loaded, uint64_t address)
{
	return run(loaded->name_address, address, 0, 0);
}

void mf_loaded_drain(struct mf_loaded *loaded)
{
	loaded->drained = 0;
	ring_buffer__consume(loaded->ring);
}
