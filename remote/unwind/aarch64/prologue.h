// prologue.h: what the start of a function has made of its frame.
#pragma once

#include "arch/aarch64/instruction.h"

// Each is a depth below the CFA. A zeroed one is for the function's entry.
struct mf_prologue {
	int64_t sp;
	int64_t fp;	      // of where x29 points, once that is the frame record; else 0
	int64_t saved_fp;     // of the caller's x29; 0 until that is saved
	int64_t saved_return; // of x30, likewise
	bool is_inexact;      // the sp has also moved by some amount that we do not know
};

// Takes the instructions in the order of their addresses. An early return may stand among them, so what gives stack
// back does not count.
void mf_follow_prologue(struct mf_prologue *prologue, const struct mf_decoded *at);
