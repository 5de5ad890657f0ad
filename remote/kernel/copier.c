#include "kernel/copier.h"

#include "kernel/clock.h"
#include "kernel/loader.h"
#include "kernel/refusal.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

// The ring should bridge a pause of the reader's, such as for a large library's tables.
#define BRIDGED_SECONDS 0.5
#define TYPICAL_COPY_SIZE (32 * MF_KIB)
#define SMALLEST_RING (4 * MF_MIB)
#define LARGEST_RING (64 * MF_MIB)

_Static_assert(SMALLEST_RING > MF_MAX_COPY_SIZE, "any copy fits into an empty ring");

struct mf_client {
	struct mf_copier *copier;
	int pidfd;
	pid_t pid;
	uint32_t slot;
	bool has_order, uses_clock;
	uint64_t first_serial, serial;
	struct mf_copy *copies, **copies_end, *requested;
	size_t waiting_size;
	uint32_t refused; // copies for which the list had no room
	uint32_t losses_seen[MF_LOSSES];
	struct mf_map names; // by kernel address
};

struct assembly {
	MF_VEC(unsigned char) bytes;
	bool is_whole;
};

struct mf_copier {
	struct mf_loaded *loaded;
	struct mf_error *refusal;
	struct mf_clock clock;
	uint32_t ring_size;
	uint64_t time_offset; // the kernel's clock less ours, which a time namespace may shift
	// Handles may be used and closed on different threads.
	pthread_mutex_t lock;
	uint64_t serial;
	struct mf_client *clients[MF_ORDER_SLOTS];
	struct mf_map assemblies; // by CPU
};

struct mf_copier *mf_copier_create(void)
{
	struct mf_copier *copier = mf_calloc(1, sizeof *copier);
	if (copier)
		pthread_mutex_init(&copier->lock, NULL);
	return copier;
}

static void free_assembly(void *opaque)
{
	struct assembly *assembly = opaque;
	mf_vec_free(&assembly->bytes);
	free(assembly);
}

static void unload(struct mf_copier *copier)
{
	mf_clock_close(&copier->clock);
	mf_unload_program(copier->loaded);
	copier->loaded = NULL;
}

void mf_copier_free(struct mf_copier *copier)
{
	if (!copier)
		return;
	unload(copier);
	mf_error_free(copier->refusal);
	mf_map_free(&copier->assemblies, free_assembly);
	pthread_mutex_destroy(&copier->lock);
	free(copier);
}

static void deliver(struct mf_copier *copier, const struct assembly *assembly, bool was_requested)
{
	struct mf_copy *copy = mf_malloc(sizeof *copy + assembly->bytes.count);
	if (!copy)
		return;
	*copy = (struct mf_copy){ .size = assembly->bytes.count };
	memcpy(copy->pieces, assembly->bytes.items, copy->size);
	struct mf_thread_facts *facts = mf_copy_facts(copy);
	facts->time -= copier->time_offset;
	struct mf_client *client = copier->clients[facts->slot];
	if (!client || facts->serial < client->first_serial) {
		free(copy);
	} else if (was_requested) {
		free(client->requested);
		client->requested = copy;
	} else if (client->waiting_size > copier->ring_size) {
		client->refused++;
		free(copy);
	} else {
		client->waiting_size += copy->size;
		*client->copies_end = copy;
		client->copies_end = &copy->next;
	}
}

static void receive(void *arg, void *bytes, size_t size)
{
	struct mf_copier *copier = arg;
	const struct mf_part *part = bytes;
	struct assembly *assembly = mf_map_get(&copier->assemblies, part->cpu);
	if (!assembly) {
		assembly = mf_calloc(1, sizeof *assembly);
		if (!assembly || !mf_map_put(&copier->assemblies, part->cpu, assembly)) {
			free(assembly);
			return;
		}
	}
	size_t before = part->is_first ? 0 : assembly->bytes.count;
	size -= sizeof *part;
	assembly->is_whole = (part->is_first || assembly->is_whole) && mf_vec_reserve(&assembly->bytes, before + size);
	if (!assembly->is_whole)
		return;
	memcpy(assembly->bytes.items + before, part + 1, size);
	assembly->bytes.count = before + size;
	if (part->is_last)
		deliver(copier, assembly, part->was_requested);
}

static uint32_t choose_ring_size(double rate)
{
	double wanted = rate * BRIDGED_SECONDS * TYPICAL_COPY_SIZE * (double)sysconf(_SC_NPROCESSORS_ONLN);
	uint32_t size = rate > 0 ? 2 * SMALLEST_RING : SMALLEST_RING;
	while (2 * size <= wanted && size < LARGEST_RING)
		size *= 2;
	return size;
}

static struct mf_error *load(struct mf_copier *copier, double rate)
{
	if (rate > MF_MAX_CLOCK_RATE || mf_clock_would_be_throttled(rate))
		rate = 0;
	copier->ring_size = choose_ring_size(rate);
	struct mf_error *error = mf_load_program(
		(struct mf_load_request){ copier->ring_size, rate > 0, receive, copier }, &copier->loaded);
	if (error)
		return error;
	// Any search teaches the program our pid namespace, and us the kernel's time.
	uint64_t before = mf_now();
	if (!mf_loaded_find_thread(copier->loaded, getpid()))
		return mf_explain_refusal("look a thread up", errno);
	uint64_t time = mf_loaded_shared(copier->loaded)->time;
	copier->time_offset = time >= before && time <= mf_now() ? 0 : time - before;
	return rate > 0 ? mf_clock_open(&copier->clock, mf_loaded_clock_program(copier->loaded), rate) : NULL;
}

static void load_once(struct mf_copier *copier, double rate)
{
	pthread_mutex_lock(&copier->lock);
	if (!copier->loaded && !copier->refusal && (copier->refusal = load(copier, rate)))
		unload(copier);
	pthread_mutex_unlock(&copier->lock);
}

struct mf_error *mf_copier_load(struct mf_copier *copier, double rate)
{
	load_once(copier, rate);
	const struct mf_error *refusal = copier->refusal;
	return refusal ? mf_error_new(mf_error_kind(refusal), "%s", mf_error_message(refusal)) : NULL;
}

const char *mf_copier_refusal(struct mf_copier *copier)
{
	load_once(copier, 0);
	return copier->refusal ? mf_error_message(copier->refusal) : NULL;
}

bool mf_copier_is_loaded(struct mf_copier *copier)
{
	pthread_mutex_lock(&copier->lock);
	bool is_loaded = copier->loaded != NULL;
	pthread_mutex_unlock(&copier->lock);
	return is_loaded;
}

bool mf_copier_has_clock(const struct mf_copier *copier)
{
	return copier->clock.timers.count > 0;
}

static bool take_slot(struct mf_copier *copier, struct mf_client *client)
{
	pthread_mutex_lock(&copier->lock);
	while (client->slot < MF_ORDER_SLOTS && copier->clients[client->slot])
		client->slot++;
	bool has_slot = client->slot < MF_ORDER_SLOTS;
	if (has_slot) {
		copier->clients[client->slot] = client;
		client->first_serial = ++copier->serial;
		memcpy(client->losses_seen, mf_loaded_shared(copier->loaded)->losses[client->slot],
		       sizeof client->losses_seen);
	}
	pthread_mutex_unlock(&copier->lock);
	return has_slot;
}

struct mf_client *mf_client_create(struct mf_copier *copier, const struct mf_live *live)
{
	struct mf_client *client = mf_malloc(sizeof *client);
	if (!client)
		return NULL;
	*client = (struct mf_client){ copier, mf_opened((int)syscall(SYS_pidfd_open, live->target.pid, 0)),
				      live->target.pid, .copies_end = &client->copies };
	// The threads are counted afterwards: while the process lives, its id is nobody else's.
	if (client->pidfd >= 0 && mf_live_count_threads(live) && take_slot(copier, client))
		return client;
	if (client->pidfd >= 0)
		close(client->pidfd);
	free(client);
	return NULL;
}

// With the lock. `order` is NULL for none.
static void note_order(struct mf_client *client, const struct mf_order *order)
{
	bool uses_clock = order && order->flags & MF_ORDER_BY_CLOCK;
	if (uses_clock != client->uses_clock)
		(uses_clock ? mf_clock_add_user : mf_clock_remove_user)(&client->copier->clock);
	client->uses_clock = uses_clock;
	client->has_order = order != NULL;
}

bool mf_client_has_order(const struct mf_client *client)
{
	pthread_mutex_lock(&client->copier->lock);
	bool has_order = client->has_order;
	pthread_mutex_unlock(&client->copier->lock);
	return has_order;
}

void mf_client_withdraw(struct mf_client *client)
{
	struct mf_copier *copier = client->copier;
	pthread_mutex_lock(&copier->lock);
	if (client->has_order)
		mf_loaded_set_order(copier->loaded, client->pidfd, NULL);
	note_order(client, NULL);
	pthread_mutex_unlock(&copier->lock);
}

void mf_client_destroy(struct mf_client *client)
{
	if (!client)
		return;
	struct mf_copier *copier = client->copier;
	mf_client_withdraw(client);
	close(client->pidfd);
	pthread_mutex_lock(&copier->lock);
	copier->clients[client->slot] = NULL;
	pthread_mutex_unlock(&copier->lock);
	mf_copies_free(client->copies);
	free(client->requested);
	mf_map_free(&client->names, NULL);
	free(client);
}

struct mf_memo mf_client_renew(struct mf_client *client)
{
	struct mf_copier *copier = client->copier;
	pthread_mutex_lock(&copier->lock);
	client->serial = ++copier->serial;
	pthread_mutex_unlock(&copier->lock);
	return (struct mf_memo){ mf_loaded_shared(copier->loaded)->memo, client->serial };
}

bool mf_client_order(struct mf_client *client, const struct mf_plan *plan, uint32_t flags)
{
	struct mf_order order = { .slot = client->slot, .flags = flags, .serial = client->serial };
	mf_plan_finish(plan, &order);
	struct mf_copier *copier = client->copier;
	pthread_mutex_lock(&copier->lock);
	bool is_set = mf_loaded_set_order(copier->loaded, client->pidfd, &order);
	if (is_set && !client->has_order)
		MF_EACH_IN(other, copier->clients)
			if (*other && (*other)->pid == client->pid)
				note_order(*other, NULL);
	if (is_set)
		note_order(client, &order);
	pthread_mutex_unlock(&copier->lock);
	return is_set;
}

struct mf_harvest mf_client_harvest(struct mf_client *client)
{
	struct mf_copier *copier = client->copier;
	pthread_mutex_lock(&copier->lock);
	mf_clock_vary(&copier->clock);
	mf_loaded_drain(copier->loaded);
	struct mf_harvest harvest = { client->copies, .losses[MF_LOSS_BUFFER_FULL] = client->refused };
	for (enum mf_loss loss = 0; loss < MF_LOSSES; loss++) {
		uint32_t count = mf_loaded_shared(copier->loaded)->losses[client->slot][loss];
		harvest.losses[loss] += count - client->losses_seen[loss];
		client->losses_seen[loss] = count;
	}
	client->copies = NULL;
	client->copies_end = &client->copies;
	client->waiting_size = client->refused = 0;
	pthread_mutex_unlock(&copier->lock);
	return harvest;
}

bool mf_client_find_thread(struct mf_client *client, pid_t tid, struct mf_thread_facts *ret)
{
	struct mf_copier *copier = client->copier;
	pthread_mutex_lock(&copier->lock);
	bool has_searched = mf_loaded_find_thread(copier->loaded, tid);
	*ret = mf_loaded_shared(copier->loaded)->found;
	pthread_mutex_unlock(&copier->lock);
	return has_searched && ret->tid == tid;
}

struct mf_copy *mf_client_copy_now(struct mf_client *client, const struct mf_thread_facts *found)
{
	struct mf_copier *copier = client->copier;
	pthread_mutex_lock(&copier->lock);
	mf_loaded_drain(copier->loaded);
	free(client->requested);
	client->requested = NULL;
	mf_loaded_request_copy(copier->loaded, found->tid, found->cpu);
	mf_loaded_drain(copier->loaded);
	struct mf_copy *copy = client->requested;
	client->requested = NULL;
	pthread_mutex_unlock(&copier->lock);
	return copy;
}

const char *mf_client_kernel_name(struct mf_client *client, uint64_t address, struct mf_pool *strings)
{
	struct mf_copier *copier = client->copier;
	const char *name = mf_map_get(&client->names, address);
	if (name)
		return name;
	pthread_mutex_lock(&copier->lock);
	const char *text = mf_loaded_shared(copier->loaded)->name;
	// For code without a symbol the kernel gives the address, which is not ours to publish.
	bool is_named = mf_loaded_name_address(copier->loaded, address) && !mf_starts_with(text, "0x");
	name = mf_pool_string(strings, is_named ? text : "??");
	pthread_mutex_unlock(&copier->lock);
	return name && mf_map_put(&client->names, address, (void *)name) ? name : NULL;
}
