// A source file: its coding line, and its lines.
#include "source/lines.h"
#include "support/seed.h"

#include <sys/mman.h>
#include <unistd.h>

void write_seeds(void)
{
	seed_save_text("#!/bin/python\r\n# -*- coding: latin-1 -*-\r\n\f\tx = 'caf\xe9'\t# \f\r");
	seed_save_text("# coding=windows_1252\n\x80\n");
	seed_save_text("\xef\xbb\xbfpass\n");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("source", 0);
	REQUIRE(write(fd, data, size) == (ssize_t)size);
	struct mf_source *source;
	REQUIRE(!mf_source_read(fd, "fuzzed.py", &source));
	for (size_t i = 0; i < source->line_count; i++)
		REQUIRE(!strpbrk(source->lines[i], "\r\n\t\f"));
	read_text(source->warning);
	mf_source_free(source);
	return 0;
}
