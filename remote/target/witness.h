// witness.h: an open file of /proc that tells, in one read, whether a process still runs the same program.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MF_STAMP_SIZE 16 // the random bytes that the kernel gives each program

enum mf_witness_kind {
	// The best, as it answers without the target's mmap lock, which a long system call may be holding.
	MF_WITNESS_PAGE_MAP,
	// gVisor has no page map, and its /proc/PID/mem follows an exec. So the program's random bytes are compared.
	MF_WITNESS_MEMORY,
	// The only one of these files that is not reserved for the process's owner.
	MF_WITNESS_MAPS,
};

struct mf_witness {
	int fd; // -1 if we are bound to no program
	enum mf_witness_kind kind;
	uint64_t stamp_address; // 0 if there is no stamp
	unsigned char stamp[MF_STAMP_SIZE];
};

// Gives a witness of the kind MF_WITNESS_MEMORY the bytes to compare.
void mf_witness_take_stamp(struct mf_witness *witness, uint64_t address);
// False once the process has ended or called exec.
bool mf_witness_sees_program(const struct mf_witness *witness);
