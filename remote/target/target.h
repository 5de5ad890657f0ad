// target.h: the address space and files of the process that we look at, behind one table.
// Target addresses are uint64_t, never pointers. A running target can change between two reads,
// so every length and link read from it is untrusted.
#pragma once

#include "base/error.h"
#include "target/mappings.h"
#include "target/procfs.h"

struct mf_read {
	uint64_t address;
	size_t size;
	void *buffer;
	size_t done; // set by the read: how many leading bytes arrived
};

struct mf_target;

struct mf_target_ops {
	// A range that fails does not keep later ranges from being read.
	void (*read)(struct mf_target *target, struct mf_read *reads, size_t count);
	struct mf_error *(*list_mappings)(struct mf_target *target, struct mf_mappings *ret);
	bool (*identify)(struct mf_target *target, struct mf_identity *ret);
	// These two give a descriptor of a regular file, or -1 and errno. `flags` is 0 or O_NOFOLLOW.
	// An errno of 0 means that a notice has said why.
	int (*open_mapped_file)(struct mf_target *target, const struct mf_mapping *mapping);
	int (*open_path)(struct mf_target *target, const char *path, int flags);
};

struct mf_target {
	const struct mf_target_ops *ops;
	pid_t pid;
	int thread_directory;	     // /proc/PID/task, which never comes to mean another process; or -1
	bool is_running;	     // and so may unmap code at any time
	struct mf_mappings mappings; // as last listed
	uint64_t entry_point;	     // of the executable; 0 if not known
	// As for mf_host_set_search. NULL unless a search costs far less than a read.
	uint64_t (*search)(struct mf_target *target, struct mf_span span, uint64_t word);
};

static inline bool mf_target_read(struct mf_target *target, uint64_t address, void *buffer, size_t size)
{
	struct mf_read read = { .address = address, .size = size, .buffer = buffer };
	target->ops->read(target, &read, 1);
	return read.done == size;
}
