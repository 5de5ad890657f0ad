// blobs.h: the pieces of the JVM's generated code. A compiled method is an nmethod, and any other blob holds stubs.
#pragma once

#include "runtime/hotspot/state.h"

enum mf_blob_kind {
	MF_BLOB_METHOD,
	MF_BLOB_WRAPPER,      // an nmethod that calls a native method, or passes on a method handle's call
	MF_BLOB_ADAPTER,      // between the conventions of compiled and of interpreted code
	MF_BLOB_DEOPTIMISER,  // turns a compiled frame into interpreted ones
	MF_BLOB_EXCEPTION,    // finds the handler in a compiled frame
	MF_BLOB_CONTINUATION, // moves a virtual thread's frames from the heap to the stack
	MF_BLOB_ROUTINES,     // do work of their own, such as copying an array
	MF_BLOB_OTHER,
};

struct mf_blob {
	// Equal in two readings of one blob. It has no padding.
	struct mf_blob_identity {
		uint64_t address, size, name, method, compile_id;
	} identity;
	enum mf_blob_kind kind;
	struct mf_span code;
	uint64_t frame_size;		  // with the return address; 0 if the blob has no frame of one size
	const struct mf_jit_label *label; // of the method alone, without a line; NULL if the blob has gone

	// Only in an nmethod.
	uint64_t stubs;		    // where its code ends and its own stubs begin
	uint64_t deopt_handlers[2]; // a deoptimised frame returns to one of these
	uint64_t original_pc_slot;  // and has its true pc this far above its sp
	struct mf_span points;	    // its PcDescs, one for each call and safepoint
	uint64_t scopes, metadata;
	struct mf_map labels; // by pc

	struct mf_evidence evidence;
	uint64_t sure_after;	// a time; see the JVM's state
	uint64_t checked_after; // an instant, as the JVM's state counts them
};

static inline bool mf_blob_is_nmethod(const struct mf_blob *blob)
{
	return blob->kind == MF_BLOB_METHOD || blob->kind == MF_BLOB_WRAPPER;
}

// NULL if no blob has code at the address. The record lasts until the blobs are forgotten or trimmed.
struct mf_blob *mf_jvm_blob(struct mf_jvm *jvm, struct mf_snapshot *memory, uint64_t address);
// With inlined calls and lines. NULL unless the compiler has recorded them for this very pc.
const struct mf_jit_label *mf_blob_exact_label(struct mf_jvm *jvm, struct mf_snapshot *memory, struct mf_blob *blob,
					       uint64_t pc);
void mf_jvm_forget_blobs(struct mf_jvm *jvm);
// Forgets them if there are very many.
void mf_jvm_trim_blobs(struct mf_jvm *jvm);
