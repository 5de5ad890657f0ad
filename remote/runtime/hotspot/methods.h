// methods.h: a Java method's name, file and lines, and the labels that frames get from them.
#pragma once

#include "runtime/hotspot/state.h"

#define MF_JAVA "java"
// The compilers inline 15 calls deep, and up to 100 for method handles.
#define MF_JVM_MAX_INLINING 256

struct mf_java_method {
	const char *name, *file;     // in the pool of strings; there may be no file
	struct mf_span bytecode;     // empty for a native method
	MF_VEC(unsigned char) lines; // packed as the JVM has them
	struct mf_evidence evidence;
	uint64_t sure_after;	// a time; see the JVM's state
	uint64_t checked_after; // an instant, as the JVM's state counts them
};

// NULL if there is no Method at the address. Valid until the next call.
const struct mf_java_method *mf_jvm_method(struct mf_jvm *jvm, struct mf_snapshot *memory, uint64_t address);
void mf_jvm_forget_methods(struct mf_jvm *jvm);
// The line of the bytecode at `offset`; 0 if the class has no lines.
int mf_java_method_line(const struct mf_java_method *method, unsigned version, uint64_t offset);

// These give NULL when memory runs out. `places` are inlined calls, innermost first.
const struct mf_jit_label *mf_java_label(struct mf_jvm *jvm, const struct mf_source_place *places, size_t count);
const struct mf_jit_label *mf_jvm_stub_label(struct mf_jvm *jvm, const char *name);
