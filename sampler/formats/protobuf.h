// protobuf.h: writes the two kinds of Protocol Buffers field that pprof uses. A library would need a code generator
// and a copy of the schema for so little.
#pragma once

#include "common/list.h"

// A zeroed message is empty.
struct message {
	LIST(unsigned char) bytes;
};

// An item of a packed list.
void message_add_item(struct message *message, uint64_t value);
// Leaves out 0, which is the default.
void message_add_number(struct message *message, unsigned field, uint64_t value);
void message_add_bytes(struct message *message, unsigned field, const void *bytes, size_t size);
// Frees `inner`.
void message_add_message(struct message *message, unsigned field, struct message *inner);
