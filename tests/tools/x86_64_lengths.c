// lengths: reads instructions in hexadecimal, one a line, and prints those whose length the decoder gets wrong.
#include "arch/x86_64/instruction.h"

#include <stdio.h>
#include <stdlib.h>

#define ROOM 32
#define LINE_SIZE 256

int main(void)
{
	char line[LINE_SIZE];
	while (fgets(line, sizeof line, stdin)) {
		unsigned char bytes[ROOM] = { 0 };
		size_t length = 0;
		for (char *next = line; *next != '\n' && length < ROOM;)
			bytes[length++] = (unsigned char)strtoul(next, &next, 16);
		struct mf_decoded decoded;
		if (!mf_decode(bytes, sizeof bytes, &decoded) || decoded.length != length)
			fputs(line, stdout);
	}
	return EXIT_SUCCESS;
}
