#include "runtime/cpython/names.h"

#include "runtime/cpython/tables.h"

// The key is the thread's ident, and an int below 2^61 is its own hash.
static bool add_thread(struct mf_dict_entry entry, void *arg)
{
	struct mf_thread_names *names = arg;
	return mf_map_put(&names->object_by_ident, entry.hash, (void *)(uintptr_t)entry.value);
}

static void list_threads(struct mf_thread_names *names, struct mf_heap heap, uint64_t interp)
{
	mf_thread_names_forget(names);
	names->interp = interp;
	uint64_t threading = mf_heap_module(heap, interp, "threading");
	mf_heap_each_entry(heap, mf_heap_attribute(heap, threading, "_active"), add_thread, names);
}

static uint64_t name_of(struct mf_heap heap, uint64_t thread)
{
	const char *attribute = heap.layout->version == MF_PYTHON(2, 7) ? "_Thread__name" : "_name";
	return thread ? mf_heap_attribute(heap, thread, attribute) : 0;
}

uint64_t mf_thread_names_find(struct mf_thread_names *names, struct mf_heap heap, uint64_t interp, uint64_t ident)
{
	if (names->interp != interp)
		list_threads(names, heap, interp);
	return name_of(heap, (uintptr_t)mf_map_get(&names->object_by_ident, ident));
}

char *mf_thread_names_get(struct mf_thread_names *names, struct mf_heap heap, const struct mf_tstate *tstate)
{
	uint64_t name = mf_thread_names_find(names, heap, tstate->interp, tstate->thread_id);
	// gevent and eventlet list the main thread under its first greenlet's address.
	bool is_oldest = !mf_heap_word(heap, tstate->address + heap.layout->tstate.next);
	if (!name && is_oldest && mf_heap_module(heap, tstate->interp, "greenlet"))
		name = name_of(heap, mf_heap_attribute(heap, mf_heap_module(heap, tstate->interp, "threading"),
						       "_main_thread"));
	return name ? mf_heap_read_string(heap, name) : NULL;
}

uint64_t mf_thread_names_find_joined(struct mf_thread_names *names, struct mf_heap heap, uint64_t interp, uint64_t lock)
{
	if (names->interp != interp)
		list_threads(names, heap, interp);
	for (size_t i = 0; !names->has_locks && i < names->object_by_ident.capacity; i++) {
		struct mf_map_slot thread = names->object_by_ident.slots[i];
		if (thread.value && thread.key)
			mf_map_put(&names->ident_by_lock,
				   mf_heap_attribute(heap, (uintptr_t)thread.value, "_tstate_lock"),
				   (void *)(uintptr_t)thread.key);
	}
	names->has_locks = true;
	return (uintptr_t)mf_map_get(&names->ident_by_lock, lock);
}

void mf_thread_names_forget(struct mf_thread_names *names)
{
	names->has_locks = false;
	mf_map_free(&names->ident_by_lock, NULL);
	names->interp = 0;
	mf_map_free(&names->object_by_ident, NULL);
}
