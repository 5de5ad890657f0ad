#include "common/reserve.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

// The size of the library's mapping, from which the other sizes follow. The largest holds the debug information of an
// interpreter and the C library.
#define LARGEST_BASE_SIZE ((size_t)64 << 20)
#define SMALLEST_BASE_SIZE ((size_t)256 << 10)
#define BASES_IN_FREE_MEMORY 4 // at least, so that most of the memory is left for the recording
#define BLOCKS_IN_BASE 16
#define SMALLEST_GROWTH ((size_t)1 << 20)
#define GROWTH_DIVISOR 8 // a large share grows by this part of its size, so that its blocks are few and large
#define MAIN_STACK_SIZE ((size_t)1 << 20) // libdw alone has a frame of 150 kB
#define GLIBC_DEFAULT_MMAP_MAX 65536
#define NEVER_TRIM (-1)

struct block {
	struct block *next;
};

// A share has two parts. Unmapping makes room for an allocation of any size, but not under a limit that was lowered
// far below what we have mapped. Blocks inside malloc's heap can be reused under any limit, but only piece by piece.
struct share {
	void *mapping; // NULL if there is none
	size_t mapping_size;
	struct block *blocks;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct share shares[RESERVE_SHARES];
static size_t grown_by; // the profile's share, in both parts together
static atomic_bool has_run_out;

// Writable, or RLIMIT_DATA would not count the mapping.
static void *map(size_t size)
{
	void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	return mapping == MAP_FAILED ? NULL : mapping;
}

static bool can_map(size_t size)
{
	void *mapping = map(size);
	if (mapping)
		munmap(mapping, size);
	return mapping != NULL;
}

static bool add_block(struct share *share, size_t size)
{
	mallopt(M_MMAP_MAX, 0);
	struct block *block = malloc(size);
	mallopt(M_MMAP_MAX, GLIBC_DEFAULT_MMAP_MAX);
	if (!block)
		return false;
	block->next = share->blocks;
	share->blocks = block;
	return true;
}

static bool grow_mapping(struct share *share, size_t more)
{
	void *mapping = mremap(share->mapping, share->mapping_size, share->mapping_size + more, MREMAP_MAYMOVE);
	if (mapping == MAP_FAILED)
		return false;
	share->mapping = mapping;
	share->mapping_size += more;
	return true;
}

// The main thread's stack grows on demand, and growth that RLIMIT_AS refuses is a SIGSEGV. So grow the stack now, by
// having a system call write to the far end: a refusal is then only EFAULT.
static void grow_main_stack(void)
{
	syscall(SYS_uname, (uintptr_t)__builtin_frame_address(0) - MAIN_STACK_SIZE);
}

static size_t thread_stack_size(void)
{
	size_t size = 0;
	pthread_attr_t defaults;
	if (pthread_attr_init(&defaults) == 0) {
		pthread_attr_getstacksize(&defaults, &size);
		pthread_attr_destroy(&defaults);
	}
	return size;
}

void reserve_set_aside(void)
{
	// A thread's own heap needs 128 MB of addresses at first. With fewer, malloc maps a page for each allocation.
	struct rlimit addresses;
	if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
		mallopt(M_ARENA_MAX, 1);
	grow_main_stack();
	size_t tracing_stack = thread_stack_size(); // not mapped yet
	size_t base = LARGEST_BASE_SIZE;
	while (base > SMALLEST_BASE_SIZE && !can_map(tracing_stack + BASES_IN_FREE_MEMORY * base))
		base /= 2;
	size_t block = base / BLOCKS_IN_BASE;
	shares[RESERVE_FOR_PROFILE] = (struct share){ .mapping = map(block), .mapping_size = block };
	shares[RESERVE_FOR_LIBRARY] = (struct share){ .mapping = map(base), .mapping_size = base };
	for (size_t i = 0; i < RESERVE_SHARES; i++)
		add_block(&shares[i], block);
}

static void note_exhaustion(void)
{
	has_run_out = true;
	mallopt(M_TOP_PAD, 0); // or malloc would ask the kernel for more than an allocation needs
}

void reserve_grow(size_t size)
{
	pthread_mutex_lock(&lock);
	struct share *share = &shares[RESERVE_FOR_PROFILE];
	if (share->mapping && size > grown_by) {
		size_t more = MAX(size - grown_by, MAX(SMALLEST_GROWTH, grown_by / GROWTH_DIVISOR));
		if (grow_mapping(share, more / 2) && add_block(share, more / 2))
			grown_by += more;
		else
			note_exhaustion();
	}
	pthread_mutex_unlock(&lock);
}

// False if the share has been released before.
static bool release(struct share *share)
{
	pthread_mutex_lock(&lock);
	bool was_set_aside = share->mapping || share->blocks;
	if (share->mapping)
		munmap(share->mapping, share->mapping_size);
	if (share->blocks)
		mallopt(M_TRIM_THRESHOLD, NEVER_TRIM); // or free() would hand the blocks to the kernel, for good
	for (struct block *block = share->blocks, *next; block; block = next) {
		next = block->next;
		free(block);
	}
	*share = (struct share){ 0 };
	pthread_mutex_unlock(&lock);
	return was_set_aside;
}

void reserve_release(enum reserve_share share)
{
	release(&shares[share]);
}

bool reserve_handle_failure(void)
{
	note_exhaustion();
	for (size_t i = 0; i < RESERVE_SHARES; i++)
		if (release(&shares[i]))
			return true;
	return false;
}

bool reserve_memory_has_run_out(void)
{
	return has_run_out;
}
