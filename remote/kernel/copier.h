// copier.h: the struct mf_copier of mixedframes.h. It holds the BPF program, and sorts the copies by process.
#pragma once

#include "base/pool.h"
#include "kernel/copy.h"
#include "kernel/plan.h"
#include "target/live.h"

// One process's dealings with a copier.
struct mf_client;

// Loads the program unless that has been tried. NULL if the kernel copies for us, or else the reason.
const char *mf_copier_refusal(struct mf_copier *copier);
bool mf_copier_is_loaded(struct mf_copier *copier);
bool mf_copier_has_clock(const struct mf_copier *copier);

// For a copier that is loaded. NULL if the process has ended, or there is no room for another.
struct mf_client *mf_client_create(struct mf_copier *copier, const struct mf_live *live);
void mf_client_destroy(struct mf_client *client);
// Gives a new serial, so that copies by the last plan can be told from the next one's.
struct mf_memo mf_client_renew(struct mf_client *client);
// `flags` are of enum mf_order_flag.
bool mf_client_order(struct mf_client *client, const struct mf_plan *plan, uint32_t flags);

// False before the first order, and once that is withdrawn or another client of the same process has placed one.
bool mf_client_has_order(const struct mf_client *client);
void mf_client_withdraw(struct mf_client *client);

// What the clock has brought since the last call.
struct mf_harvest {
	struct mf_copy *copies; // to be freed; oldest first
	uint32_t losses[MF_LOSSES];
};
struct mf_harvest mf_client_harvest(struct mf_client *client);

// False if the thread has ended, or has no stack in the process.
bool mf_client_find_thread(struct mf_client *client, pid_t tid, struct mf_thread_facts *ret);
// For a thread that was found on a CPU. To be freed; NULL if the thread has left that CPU.
struct mf_copy *mf_client_copy_now(struct mf_client *client, const struct mf_thread_facts *found);
// "function", or "function [module]". NULL when memory runs out.
const char *mf_client_kernel_name(struct mf_client *client, uint64_t address, struct mf_pool *strings);
