// layer.h: the code that one source has announced. Ranges never overlap: a newer range displaces older ranges.
#pragma once

#include "jit/code.h"
#include "target/mappings.h"

// Beyond this, the code that has gone unused the longest is forgotten.
#define MF_MAX_LAYER_SIZE (128 * MF_MIB)

struct mf_jit_layer {
	uint64_t *serial; // shared by all layers
	void *tree;
	TAILQ_HEAD(, mf_jit_code) by_use; // least recently first
	size_t size;			  // about how much memory the layer uses
	bool has_forgotten;		  // some code, for lack of room
	size_t size_when_pruned;
	uint64_t prune_rests_until;
};

void mf_layer_init(struct mf_jit_layer *layer, uint64_t *serial);
// Takes over `code`, which may be NULL.
void mf_layer_add(struct mf_jit_layer *layer, struct mf_jit_code *code);
// The result is valid until the layer changes.
struct mf_jit_code *mf_layer_find(struct mf_jit_layer *layer, uint64_t address);
void mf_layer_remove(struct mf_jit_layer *layer, struct mf_jit_code *code);
// May put the work off, while the layer has not grown much.
void mf_layer_drop_unmapped(struct mf_jit_layer *layer, const struct mf_mappings *mappings);
void mf_layer_clear(struct mf_jit_layer *layer);
