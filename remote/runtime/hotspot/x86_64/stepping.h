// stepping.h: one step over a frame of the JVM's, and what each kind of frame needs for it.
#pragma once

#include "runtime/hotspot/blobs.h"
#include "runtime/hotspot/x86_64/lookahead.h"

// A frame record is the caller's rbp and the return address.
#define MF_FRAME_RECORD_SIZE (2 * MF_WORD)
// How far to look ahead in all but the longest stubs.
#define MF_JVM_MOST_STEPS 1024

struct mf_jvm_stepping {
	struct mf_jvm *jvm;
	const struct mf_frame_step *step;
	bool may_return_to_native; // only a stub is called by native code
	struct mf_lookahead ahead;
};

// Whether a call in the JVM's code, or a safepoint, could have left this as a return address.
bool mf_jvm_is_return_address(struct mf_jvm_stepping *stepping, uint64_t address);
// Whether the code at `address` follows a call. `callee` gets where that leads, or 0 if a register decides.
bool mf_jvm_follows_call(struct mf_snapshot *code, uint64_t address, uint64_t *callee);
// Whether it is the return address that stands for the frames that a virtual thread has in the heap.
bool mf_jvm_is_return_barrier(struct mf_snapshot *code, uint64_t address);

// Sets the step's registers to those that the lookahead has come to, with this pc and sp.
void mf_jvm_go_on_at(struct mf_jvm_stepping *stepping, uint64_t pc, uint64_t sp);

// These set the step's registers to the caller's. They give false, and change nothing, if what they find is no return
// address.

// For a frame that has its return address and its caller's rbp at the top, as the lookahead sees them. `sp` is the
// caller's.
bool mf_jvm_return_by_record(struct mf_jvm_stepping *stepping, uint64_t record, uint64_t sp);
// For a lookahead that has seen the code return, or jump to other code in its place.
bool mf_jvm_return_at_end(struct mf_jvm_stepping *stepping, enum mf_sight sight);

// For a lookahead that has seen a jump to another blob.
bool mf_jvm_return_at_jump(struct mf_jvm_stepping *stepping, const struct mf_blob *blob);
// For a lookahead that is at a point where the frame is whole.
bool mf_jvm_return_by_size(struct mf_jvm_stepping *stepping, const struct mf_blob *blob);
// This starts the lookahead anew.
bool mf_jvm_return_at_first_call(struct mf_jvm_stepping *stepping, const struct mf_blob *blob);

// The kinds of frames. Each sets the step's registers to the caller's, and may improve on the blob's label.
bool mf_jvm_step_compiled(struct mf_jvm_stepping *stepping, struct mf_blob *blob);
bool mf_jvm_step_stub(struct mf_jvm_stepping *stepping, struct mf_jvm_copy *copy, const struct mf_blob *blob);
bool mf_jvm_step_assembly(struct mf_jvm_stepping *stepping);
enum mf_unwind_status mf_jvm_step_interpreted(struct mf_jvm_stepping *stepping);
// For a walk that has come to interpreted frames which the deoptimiser has yet to fill in: goes on beyond them.
bool mf_jvm_skip_unfilled_frames(struct mf_jvm_stepping *stepping);
