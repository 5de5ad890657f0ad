#include "target/witness.h"

#include <string.h>
#include <unistd.h>

static bool read_stamp(int fd, uint64_t address, unsigned char ret[MF_STAMP_SIZE])
{
	return pread(fd, ret, MF_STAMP_SIZE, (off_t)address) == MF_STAMP_SIZE;
}

void mf_witness_take_stamp(struct mf_witness *witness, uint64_t address)
{
	if (witness->kind == MF_WITNESS_MEMORY && read_stamp(witness->fd, address, witness->stamp))
		witness->stamp_address = address;
}

bool mf_witness_sees_program(const struct mf_witness *witness)
{
	unsigned char bytes[MF_STAMP_SIZE];
	if (witness->fd < 0)
		return false;
	if (witness->stamp_address)
		return read_stamp(witness->fd, witness->stamp_address, bytes) &&
		       memcmp(bytes, witness->stamp, sizeof bytes) == 0;
	// Each file reads as empty once its program has gone. Until then the maps give text, and the other two an
	// error: for an unmapped address, or for less than one entry of the page map.
	ssize_t size = pread(witness->fd, bytes, 1, 0);
	return witness->kind == MF_WITNESS_MAPS ? size > 0 : size != 0;
}
