// loader.h: the BPF program in the kernel. Nothing is pinned, so all of it goes with our descriptors.
#pragma once

#include "base/error.h"
#include "kernel/protocol.h"

struct mf_loaded;

struct mf_load_request {
	uint32_t ring_size; // a power of two
	bool has_clock;
	// Gets each part of a copy, during mf_loaded_drain.
	void (*receive)(void *arg, void *part, size_t size);
	void *arg;
};

struct mf_error *mf_load_program(struct mf_load_request request, struct mf_loaded **ret);
void mf_unload_program(struct mf_loaded *loaded);

struct mf_shared *mf_loaded_shared(const struct mf_loaded *loaded);
// For mf_clock_open.
int mf_loaded_clock_program(const struct mf_loaded *loaded);
// A NULL order withdraws the process's last one.
bool mf_loaded_set_order(struct mf_loaded *loaded, int pidfd, const struct mf_order *order);
// Fills the shared `found` if the thread's process has an order. False if the kernel could not search.
bool mf_loaded_find_thread(struct mf_loaded *loaded, pid_t tid);
// Interrupts the CPU, and has the thread copied if it is running there.
void mf_loaded_request_copy(struct mf_loaded *loaded, pid_t tid, uint32_t cpu);
// Fills the shared `name`.
bool mf_loaded_name_address(struct mf_loaded *loaded, uint64_t address);
// Takes all that is in the ring now, but not without end what comes meanwhile.
void mf_loaded_drain(struct mf_loaded *loaded);
