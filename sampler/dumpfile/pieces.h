// pieces.h: takes a dump apart into pieces, and puts it together from any half of them, in any order.
#pragma once

#include "common/list.h"
#include "dumpfile/objects.h"
#include "dumpfile/piece.h"

// Flushes after each piece. Leaves a failure to write in the stream's error flag.
void pieces_write(FILE *stream, const char *text, size_t size);

// The dumps of which pieces have arrived. Zero all but `sink`, which gets each dump, whole or lost.
struct pieces {
	struct object_sink sink;
	LIST(struct assembly *) assemblies;
	void *by_dump;	     // a tree of the assemblies
	size_t waiting_size; // of the dumps that still lack pieces
};

// `line` is the piece's. Returns false if the dumps that lack pieces would take more than RECORDS_MAX_MIB.
bool pieces_add(struct pieces *pieces, const struct piece *piece, size_t line);
// Gives up the dumps that still lack pieces, and frees everything.
void pieces_finish(struct pieces *pieces);
