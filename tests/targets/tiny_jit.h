// A JIT of one function, which calls its argument, and every way to announce it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FUNCTION_ROOM 256
#define CODE_SIZE 32
#define EH_FRAME_ROOM 80
#define EH_FRAME_FDE 24
#define SOURCE_FILE "tiny.src"
#define SOURCE_LINE 7

// In executable memory, with the table where a jitdump expects it.
struct function {
	unsigned char code[CODE_SIZE];
	unsigned char eh_frame[EH_FRAME_ROOM];
	char name[64];
	void *announcement;
};

struct way {
	const char *name;
	bool keeps_frame_pointer; // else it overwrites that register
	void (*announce)(struct function *function);
	void (*withdraw)(struct function *function); // may be NULL
};

const struct way *find_way(const char *name);
