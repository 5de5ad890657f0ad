// core_notes.h: what the notes of a core file say of the process and its threads.
#pragma once

#include "arch/registers.h"
#include "base/vec.h"
#include "target/procfs.h"

#include <stdio.h>

struct mf_core_thread {
	pid_t tid;
	struct mf_position position;
	int signal;
	bool has_fault_address;
	uint64_t fault_address;
};

#define MF_CORE_COMMAND_SIZE 81

struct mf_core_notes {
	MF_VEC(struct mf_core_thread) threads; // the thread that dumped the core comes first
	struct mf_identity identity;
	pid_t parent;
	char name[MF_COMM_SIZE];
	char command[MF_CORE_COMMAND_SIZE]; // cut short, with spaces between its words
	uint64_t entry_point, vdso;
	bool lists_files;
};

// Adds what one segment of notes says. Mapped files become lines of `mappings`, as in /proc/PID/maps with unknown
// rights. Parsing stops at damage. False only when memory runs out.
bool mf_core_notes_parse(struct mf_core_notes *notes, const unsigned char *bytes, size_t size, FILE *mappings);
