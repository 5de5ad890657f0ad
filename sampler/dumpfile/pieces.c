#define ZLIB_CONST
#include "dumpfile/pieces.h"

#include "dumpfile/erasure.h"

#include <search.h>
#include <string.h>
#include <zlib.h>

#define CRC_BITS 32
#define VACANT UINT8_MAX
#define FIRST_CAPACITY 4096

// A group has a slot for each of its blocks. A spare piece waits in the slot of a missing block.
struct assembly {
	uint64_t dump;
	size_t size, line;
	size_t vacant_count;
	uint8_t *slots;	  // NULL once the dump has been given to the sink
	uint8_t *numbers; // within its group, of the piece in each slot; or VACANT
};

static uint32_t crc_of(const void *bytes, size_t size)
{
	return (uint32_t)crc32(0, bytes, (uInt)size);
}

void pieces_write(FILE *stream, const char *text, size_t size)
{
	uLongf packed_size = compressBound(size);
	uint8_t *packed = alloc_zeroed(piece_block_count(packed_size), PIECE_DATA_SIZE);
	while (compress(packed, &packed_size, (const Bytef *)text, size) != Z_OK) {
		alloc_handle_failure();
		packed_size = compressBound(size);
	}
	uint8_t numbers[GROUP_BLOCKS];
	for (size_t i = 0; i < GROUP_BLOCKS; i++)
		numbers[i] = (uint8_t)i;
	struct piece piece = { .dump = (uint64_t)crc_of(packed, packed_size) << CRC_BITS | crc_of(text, size),
			       .size = (uint32_t)packed_size };
	for (size_t group = 0, count; (count = piece_blocks_in_group(packed_size, group)); group++) {
		struct erasure_blocks blocks = { packed + group * GROUP_BLOCKS * PIECE_DATA_SIZE, numbers, count,
						 PIECE_DATA_SIZE };
		for (size_t number = 0; number < 2 * count + GROUP_EXTRA_SPARES && !ferror(stream); number++) {
			piece.number = (uint32_t)(group * GROUP_PIECES + number);
			erasure_compute(&blocks, (uint8_t)number, piece.data);
			piece_print(stream, &piece);
			fflush(stream);
		}
	}
	free(packed);
}

// Gives as much of the text as the first `packed_size` bytes hold, and whether that is all of it.
static bool unpack(const struct assembly *assembly, size_t packed_size, size_t most, struct object *ret)
{
	z_stream stream = { .next_in = assembly->slots, .avail_in = (uInt)packed_size };
	while (inflateInit(&stream) != Z_OK)
		alloc_handle_failure();
	int status;
	size_t capacity = 0;
	do {
		capacity = MIN(MAX(2 * capacity, FIRST_CAPACITY), most);
		ret->text = ALLOC_RETRY(realloc(ret->text, capacity + 1));
		stream.next_out = (Bytef *)ret->text + ret->size;
		stream.avail_out = (uInt)(capacity - ret->size);
		status = inflate(&stream, Z_NO_FLUSH);
		ret->size = capacity - stream.avail_out;
	} while (status == Z_OK && ret->size == capacity && capacity < most);
	inflateEnd(&stream);
	ret->text[ret->size] = '\0';
	return status == Z_STREAM_END && crc_of(ret->text, ret->size) == (uint32_t)assembly->dump;
}

static void deliver(struct pieces *pieces, struct assembly *assembly)
{
	struct object object = { .line = assembly->line };
	if (assembly->vacant_count) {
		// The start of a dump tells whose dump it is.
		size_t leading = 0;
		while (assembly->numbers[leading] == leading % GROUP_BLOCKS)
			leading++;
		unpack(assembly, leading * PIECE_DATA_SIZE, FIRST_CAPACITY, &object);
		object.fault = "lacks too many of its pieces";
	} else if (!unpack(assembly, assembly->size, RECORDS_MAX_SIZE, &object)) {
		object.fault = object.size == RECORDS_MAX_SIZE ? OBJECT_TOO_LARGE : "is garbled";
	}
	pieces->sink.take(pieces->sink.arg, &object);
	free(object.text);
	free(assembly->slots);
	free(assembly->numbers);
	assembly->slots = assembly->numbers = NULL;
	pieces->waiting_size -= assembly->size;
}

static void restore_blocks(uint8_t *slots, uint8_t *numbers, size_t count)
{
	uint8_t blocks[GROUP_BLOCKS][PIECE_DATA_SIZE];
	for (size_t i = 0; i < count; i++)
		erasure_compute(&(struct erasure_blocks){ slots, numbers, count, PIECE_DATA_SIZE }, (uint8_t)i,
				blocks[i]);
	memcpy(slots, blocks, count * PIECE_DATA_SIZE);
	for (size_t i = 0; i < count; i++)
		numbers[i] = (uint8_t)i;
}

static void place(struct assembly *assembly, const struct piece *piece)
{
	size_t group = piece->number / GROUP_PIECES;
	uint8_t number = (uint8_t)(piece->number % GROUP_PIECES);
	size_t count = piece_blocks_in_group(assembly->size, group);
	if (!count)
		return;
	uint8_t *numbers = assembly->numbers + group * GROUP_BLOCKS;
	uint8_t *slots = assembly->slots + group * GROUP_BLOCKS * PIECE_DATA_SIZE;
	uint8_t *vacant = memchr(numbers, VACANT, count);
	if (!vacant || memchr(numbers, number, count))
		return;
	size_t slot = number < count && numbers[number] == VACANT ? number : (size_t)(vacant - numbers);
	numbers[slot] = number;
	memcpy(slots + slot * PIECE_DATA_SIZE, piece->data, PIECE_DATA_SIZE);
	assembly->vacant_count--;
	if (!memchr(numbers, VACANT, count))
		restore_blocks(slots, numbers, count);
}

static int compare_assemblies(const void *first, const void *second)
{
	const struct assembly *a = first;
	const struct assembly *b = second;
	return a->dump != b->dump ? COMPARE(a->dump, b->dump) : COMPARE(a->size, b->size);
}

static struct assembly *begin(struct pieces *pieces, const struct assembly *key)
{
	struct assembly *assembly = alloc_clone(key, sizeof *key);
	assembly->vacant_count = piece_block_count(key->size);
	assembly->slots = alloc_zeroed(assembly->vacant_count, PIECE_DATA_SIZE);
	assembly->numbers = memset(alloc_zeroed(assembly->vacant_count, 1), VACANT, assembly->vacant_count);
	list_push(&pieces->assemblies, assembly);
	ALLOC_RETRY(tsearch(assembly, &pieces->by_dump, compare_assemblies));
	pieces->waiting_size += key->size;
	return assembly;
}

bool pieces_add(struct pieces *pieces, const struct piece *piece, size_t line)
{
	if (!piece->size)
		return true;
	struct assembly key = { .dump = piece->dump, .size = piece->size, .line = line };
	struct assembly **found = tfind(&key, &pieces->by_dump, compare_assemblies);
	if (!found && key.size > RECORDS_MAX_SIZE - pieces->waiting_size)
		return false;
	struct assembly *assembly = found ? *found : begin(pieces, &key);
	if (!assembly->slots)
		return true;
	place(assembly, piece);
	if (!assembly->vacant_count)
		deliver(pieces, assembly);
	return true;
}

void pieces_finish(struct pieces *pieces)
{
	EACH(assembly, &pieces->assemblies)
		if ((*assembly)->slots)
			deliver(pieces, *assembly);
	tdestroy(pieces->by_dump, free);
	list_free(&pieces->assemblies);
}
