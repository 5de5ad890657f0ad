#include "runtime/hotspot/unloading.h"

#define MAX_LOADERS 100000

// The class of a lambda or a method handle may have a ClassLoaderData to itself.
static bool is_of_one_class(struct mf_jvm_reader *reader, uint64_t loader)
{
	return mf_jvm_has(reader, MF_JVM_LOADER_IS_OF_ONE_CLASS) &&
	       mf_jvm_get(reader, loader, MF_JVM_LOADER_IS_OF_ONE_CLASS);
}

static void find_lasting_loaders(struct mf_jvm_unloading *unloading, struct mf_jvm_reader *reader)
{
	uint64_t oldest[MF_JVM_LASTING_LOADERS] = { 0 };
	uint64_t loader = mf_jvm_get(reader, 0, MF_JVM_NEWEST_LOADER);
	for (size_t seen = 0, kept = 0; loader && seen < MAX_LOADERS; seen++) {
		if (!is_of_one_class(reader, loader))
			oldest[kept++ % MF_JVM_LASTING_LOADERS] = loader;
		loader = mf_jvm_get(reader, loader, MF_JVM_LOADER_NEXT);
	}
	if (!loader && !reader->failed)
		memcpy(unloading->lasting_loaders, oldest, sizeof oldest);
	else
		unloading->has_given_up = !reader->failed;
}

void mf_jvm_unloading_watch(struct mf_jvm_unloading *unloading, struct mf_jvm_reader reader)
{
	uint64_t count = mf_jvm_get(&reader, mf_jvm_get(&reader, 0, MF_JVM_COLLECTOR), MF_JVM_COLLECTIONS);
	if (count != unloading->collections || reader.failed)
		unloading->collections_since = mf_now();
	unloading->collections = count;
	// A JVM that is starting has yet to make some.
	if (!unloading->lasting_loaders[MF_JVM_LASTING_LOADERS - 1] && !unloading->has_given_up)
		find_lasting_loaders(unloading, &reader);
}

// A method that is on a stack is freed only by a collection that begins later.
uint64_t mf_jvm_method_sure_after(struct mf_jvm_unloading *unloading, struct mf_jvm_reader reader, uint64_t loader)
{
	MF_EACH_IN(lasting, unloading->lasting_loaders)
		if (*lasting == loader)
			return 0;
	// Every program makes such classes all the time, and few unload them.
	if (!unloading->has_seen_reuse && is_of_one_class(&reader, loader))
		return 0;
	mf_jvm_unloading_watch(unloading, reader);
	return unloading->collections_since;
}
