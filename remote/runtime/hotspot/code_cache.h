// code_cache.h: where the JVM keeps its generated code. None of this changes once the JVM has started.
#pragma once

#include "runtime/hotspot/layout.h"

// There is one for stubs, and one for each kind of compiled method.
#define MF_JVM_MAX_HEAPS 8

struct mf_jvm_heap {
	struct mf_span span; // all that is reserved
	uint64_t segment_map;
	unsigned segment_shift;
};

// The interpreter is a row of codelets: one for each bytecode, and others of these kinds.
enum mf_codelet_kind {
	MF_CODELET_OTHER,
	MF_CODELET_METHOD_ENTRY,
	MF_CODELET_RETURN,	// where a call of a Java method returns
	MF_CODELET_DEOPTIMISED, // where a frame goes on that was compiled before
};

struct mf_codelet {
	struct mf_span span;
	enum mf_codelet_kind kind;
};

struct mf_code_cache {
	struct {
		struct mf_jvm_heap items[MF_JVM_MAX_HEAPS];
		size_t count;
	} heaps;
	struct mf_span interpreter;
	MF_VEC(struct mf_codelet) codelets; // without those of MF_CODELET_OTHER
	uint64_t call_stub_return;	    // the call stub is the one way from native code into Java
};

// False if the JVM has not started yet. Free the cache in either case.
bool mf_code_cache_read(struct mf_jvm_reader *reader, struct mf_code_cache *ret);
void mf_code_cache_free(struct mf_code_cache *cache);
// NULL if the address is outside the cache.
const struct mf_jvm_heap *mf_code_cache_heap(const struct mf_code_cache *cache, uint64_t address);
enum mf_codelet_kind mf_codelet_kind(const struct mf_code_cache *cache, uint64_t address);
// The address of the CodeBlob that holds `address` now, or 0.
uint64_t mf_jvm_heap_find_blob(const struct mf_jvm_heap *heap, struct mf_jvm_reader *reader, uint64_t address);
