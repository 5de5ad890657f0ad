#include "formats/protobuf.h"

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, WIRE_TYPE_BITS = 3 };
enum { VARINT_BITS = 7, VARINT_CONTINUES = 1 << VARINT_BITS };

void message_add_item(struct message *message, uint64_t value)
{
	for (; value >= VARINT_CONTINUES; value >>= VARINT_BITS)
		list_push(&message->bytes, (unsigned char)(value | VARINT_CONTINUES));
	list_push(&message->bytes, (unsigned char)value);
}

void message_add_number(struct message *message, unsigned field, uint64_t value)
{
	if (value) {
		message_add_item(message, field << WIRE_TYPE_BITS | WIRE_VARINT);
		message_add_item(message, value);
	}
}

void message_add_bytes(struct message *message, unsigned field, const void *bytes, size_t size)
{
	message_add_item(message, field << WIRE_TYPE_BITS | WIRE_BYTES);
	message_add_item(message, size);
	for (size_t i = 0; i < size; i++)
		list_push(&message->bytes, ((const unsigned char *)bytes)[i]);
}

void message_add_message(struct message *message, unsigned field, struct message *inner)
{
	message_add_bytes(message, field, inner->bytes.items, inner->bytes.count);
	list_free(&inner->bytes);
}
