// unloading.h: since when a method has been at its address. Methods are read after an instant, by when the one on the
// stack may have been unloaded, and another have taken its place.
#pragma once

#include "runtime/hotspot/layout.h"

// The JVM's own loaders, which are its oldest: those of the boot, the platform and the class path.
#define MF_JVM_LASTING_LOADERS 3

struct mf_jvm_unloading {
	uint64_t lasting_loaders[MF_JVM_LASTING_LOADERS];
	bool has_seen_reuse;			 // of a method's address; set by the caller
	bool has_given_up;			 // on the list of loaders, which has no end
	uint64_t collections, collections_since; // the JVM's count of them, and when we first saw that count
};

// Call it in each round, so that few instants are in doubt. `reader` must read the present.
void mf_jvm_unloading_watch(struct mf_jvm_unloading *unloading, struct mf_jvm_reader reader);
// For a method that was just read, and whose class has that ClassLoaderData: a time since which no other method at its
// address can have been on a stack.
uint64_t mf_jvm_method_sure_after(struct mf_jvm_unloading *unloading, struct mf_jvm_reader reader, uint64_t loader);
