// tags.h: the prefixes by which launchers tell whose output a line is, or a part of a line.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#define TAG_NAME_SIZE 256 // a host's name, and its NUL
// We write a plain line in blocks of this size, as glibc's stdio did for 0.1.0, so a pipe's reader gets whole blocks.
#define TAGS_BLOCK_SIZE 4096
// srun -l breaks a longer line into lines of this size, and labels each.
#define TAGS_SLURM_LINE_SIZE 1024

enum tag_kind {
	TAG_NONE,
	TAG_HOST,     // "node17: " of pdsh and clush, "[pod/NAME/CONTAINER] " of kubectl
	TAG_SLURM,    // " 3: "
	TAG_HYDRA,    // "[3] " of MPICH; also wherever it has cut a line
	TAG_OPEN_MPI, // "[1,3]<stdout>:", perhaps after a time; in version 4 also wherever it has cut a line
};

struct tag {
	enum tag_kind kind;
	size_t size;		  // in the line
	char task[TAG_NAME_SIZE]; // the same for all the output of a task. Empty if the tag does not tell.
	char host[TAG_NAME_SIZE]; // or empty
};

// Of the start of a text that ends with a NUL.
void tag_parse(const char *text, struct tag *ret);
// Both give where the next tag starts in a line that is tagged in their way, or `end`.
const char *tag_find_open_mpi(const char *text, const char *end);
// `done` is how much of the task's line came before `text`.
const char *tag_find_hydra(const char *text, const char *end, size_t done);
bool tag_occurs_like_hydra(const char *text);

// Copies JSON. What the two searches above would take for a tag gets an escape, which leaves the values as they are.
void tags_copy_defused(FILE *stream, const char *text);
