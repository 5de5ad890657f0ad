// doubts.h: what may be wrong with a stack that was made from an instant.
//
// Whoever meets a difficulty adds a doubt and carries on. Only capture/policy.h decides what to do about doubts.
#pragma once

// A set of these is an mf_doubts. The worse a doubt is, the lower its bit.
enum mf_doubt {
	MF_DOUBT_NO_MEMORY = 1 << 0,
	MF_DOUBT_STATE_UNREADABLE = 1 << 1,
	MF_DOUBT_THREAD_RAN = 1 << 2,
	MF_DOUBT_RUNTIME_CHANGED = 1 << 3,
	MF_DOUBT_LIBRARY_REPLACED = 1 << 4,
	MF_DOUBT_PYTHON_CODE_REPLACED = 1 << 5,
	MF_DOUBT_JAVA_CODE_REPLACED = 1 << 6,
	MF_DOUBT_MISSED_OBJECTS = 1 << 7,
	MF_DOUBT_HEAP_CHANGED = 1 << 8,
	MF_DOUBT_HEAP_UNREADABLE = 1 << 9,
	MF_DOUBT_THREAD_LIST_BROKEN = 1 << 10,
	MF_DOUBT_JIT_MAP_FOUND_LATE = 1 << 11,
	// With only the doubts from here on, a stack can be shown, though another instant may give a better stack.
	MF_DOUBT_NEW_LIBRARY = 1 << 12,
	MF_DOUBT_NEEDS_UNWINDING = 1 << 13,
	MF_DOUBT_NEW_CODE = 1 << 14,
	MF_DOUBT_JIT_CODE_REPLACED = 1 << 15,
	MF_DOUBT_MISSED_STACK = 1 << 16,
	MF_DOUBT_NEEDS_REGISTERS = 1 << 17,
	MF_DOUBT_RELINKING = 1 << 18,
	MF_DOUBT_PYTHON_GAP = 1 << 19,
	MF_DOUBT_BEYOND_COPY = 1 << 20,
	MF_DOUBT_MISSED_ANCHOR = 1 << 21,
};

typedef unsigned mf_doubts;

#define MF_MAX_DOUBTS 32 // the bits of an mf_doubts
// With any of these, the frames may be false.
#define MF_UNUSABLE ((mf_doubts)MF_DOUBT_NEW_LIBRARY - 1)

// The worst doubt of a set that is not empty, worded as a gap's reason.
const char *mf_doubts_text(mf_doubts doubts);
