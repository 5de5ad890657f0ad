// jvm.h: what the names of HotSpot's own functions establish about a thread. A stripped libjvm establishes little.
#pragma once

#include "analysis/judged.h"

enum jvm_activity {
	JVM_UNKNOWN,
	// Of a thread of the program's.
	JVM_AWAITS_COLLECTOR,
	JVM_AT_SAFEPOINT, // the thread's own frames do not tell what for
	// Of a thread of the JVM's own.
	JVM_COLLECTS,
	JVM_COMPILES,
};

enum jvm_activity jvm_activity_of(const struct judged_stack *stack);
// "collects garbage". With `is_often`, what follows "many short". Not for JVM_UNKNOWN.
const char *jvm_describe(enum jvm_activity activity, bool is_often);
// Whether only a native method can have called the function, given that Java has.
bool jvm_is_body_of_native_method(const struct function *function);

static inline bool jvm_holds_up(enum jvm_activity activity)
{
	return activity == JVM_AWAITS_COLLECTOR || activity == JVM_AT_SAFEPOINT;
}
