// socket_cache.h: remembers what is at the other end of the sockets that sampled threads wait on. A search of the
// kernel's tables takes milliseconds, and a server may open a connection for each request, so searches are rationed.
#pragma once

#include "diagnose/open_files.h"

#define MF_MAX_WANTED_SOCKETS 128

struct mf_known_socket {
	enum mf_cause cause;
	char address[]; // may be empty
};

// A zeroed cache is empty. An inode names one socket on the whole machine.
struct mf_socket_cache {
	struct mf_map by_inode;
	uint64_t debt_paid_at; // when the searches so far will have had no more than their share of the time
	// Those that had to wait for the next search, by a hash of the inode.
	struct {
		uint64_t inode, asked_at;
	} wanted[MF_MAX_WANTED_SOCKETS];
};

// Learns the sockets among `descriptors`, if a search is due. It may add others' sockets to `descriptors`, at the end.
void mf_socket_cache_learn(struct mf_socket_cache *cache, struct mf_descriptors *descriptors);
void mf_socket_cache_clear(struct mf_socket_cache *cache);

// Valid until the next call of the above. NULL if the socket is not known yet.
static inline const struct mf_known_socket *mf_socket_cache_get(const struct mf_socket_cache *cache, uint64_t inode)
{
	return mf_map_get(&cache->by_inode, inode);
}
