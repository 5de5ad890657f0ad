// opcodes.h: what each of CPython's opcodes does to the flow of control. Specialised and instrumented forms count as
// their plain forms.
#pragma once

#define MF_CPYTHON_STEPPABLE "3.9 to 3.15"

enum mf_opcode_kind {
	MF_OP_UNUSED = '-',
	MF_OP_PLAIN = '.',
	MF_OP_QUIET = 'q',  // it never begins a line, as RESUME
	MF_OP_PREFIX = 'x', // EXTENDED_ARG
	// A branch is conditional, and a jump is not.
	MF_OP_BRANCH_FORWARD = 'f',
	MF_OP_JUMP_FORWARD = 'F',
	MF_OP_BRANCH_BACKWARD = 'b',
	MF_OP_JUMP_BACKWARD = 'B',
	MF_OP_BRANCH_ABSOLUTE = 'a',
	MF_OP_JUMP_ABSOLUTE = 'A',
	MF_OP_ITERATE = 'i',	 // FOR_ITER and SEND, which branch forward
	MF_OP_SET_HANDLER = 'h', // to 3.10; the handler lies forward
	MF_OP_RETURN = 'r',
	MF_OP_YIELD = 'y',
	MF_OP_YIELD_FROM = 'd',
	MF_OP_RAISE = 't',
	MF_OP_RERAISE = 'T',
	MF_OP_MAY_RERAISE = 'e',
	// These have replaced another opcode.
	MF_OP_EXECUTOR = 'j',
	MF_OP_MONITORED = 'm',
};

// Each string has a character for each opcode.
struct mf_opcodes {
	unsigned version;
	const char *kinds;
	const char *caches; // '0' plus the number of cache units that follow the instruction; NULL before 3.11
};

// NULL for a version that we cannot step.
const struct mf_opcodes *mf_opcodes_of(unsigned version);
