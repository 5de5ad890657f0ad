// threads.h: the JVM's threads, and their anchors. Whenever a thread leaves Java for native code, the JVM notes the
// last Java frame in an anchor. A walk needs those only to get past native code that has no unwind information.
#pragma once

#include "kernel/plan.h"
#include "runtime/hotspot/layout.h"
#include "target/native_stack.h"

struct mf_jvm_anchor {
	uint64_t sp, pc, fp; // the last two may be 0
};

// What the JVM has for one instant.
struct mf_jvm_copy {
	MF_VEC(struct mf_jvm_anchor) anchors; // by sp: the thread's own, and then those that the walk has met
	uint64_t time;			      // of the instant; for a target that does not run, the end of time
	bool may_be_misnamed, missed_anchor;
};

struct mf_java_thread {
	struct mf_span stack;
	uint64_t address;
	size_t age; // how many are newer
};

struct mf_jvm_threads {
	MF_VEC(struct mf_java_thread) list; // by stack
	uint64_t count, head;		    // as the JVM had them
	bool is_outdated;
	uint64_t rests_until;
	struct mf_memo memo; // tells the plan where a thread's anchor is
};

// With no thread held. It also notices a thread that existed already, and has attached itself to the JVM.
void mf_jvm_threads_refresh(struct mf_jvm_threads *threads, struct mf_jvm_reader reader, bool threads_changed);
void mf_jvm_threads_free(struct mf_jvm_threads *threads);
// The kernel copies a thread's anchor from the second instant on.
void mf_jvm_plan_anchor(struct mf_jvm_threads *threads, struct mf_plan *plan);
// Starts the copy of a thread that is held.
void mf_jvm_copy_thread(const struct mf_jvm_threads *threads, struct mf_jvm_reader *reader,
			const struct mf_position *position, struct mf_jvm_copy *ret);
// Native code that calls Java sets the thread's anchor aside in a JavaCallWrapper, on the stack at `call`.
void mf_jvm_copy_call(const struct mf_jvm_layout *layout, struct mf_stack_reader stack, uint64_t call,
		      struct mf_jvm_copy *copy);
