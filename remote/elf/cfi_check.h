// cfi_check.h: keeps from libunwind the unwind information that would crash or hang it.
//
// libunwind trusts its input: it indexes arrays by register numbers, follows lengths and branches in any direction, and
// divides the least integer by -1. No compiler writes information that leads to any of that.
#pragma once

#include "elf/cfi.h"

struct mf_fde_traits {
	unsigned return_column; // the register whose rule gives the return address
	bool is_signal_frame;
	unsigned cfa_changes; // how often the entry says anew where the CFA is
	bool counts_from_fp;  // somewhere, the CFA is the frame pointer plus a constant
};

// Checks the FDE's CIE too, and blanks out what both say of signed return addresses. A harmless entry may still be
// wrong.
bool mf_fde_is_harmless(const struct mf_cfi *table, const struct mf_fde *fde, struct mf_fde_traits *ret);
