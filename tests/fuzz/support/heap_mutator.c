#include "heap_mutator.h"

#include "fake_target.h"
#include "fuzzer.h"

// Most of a heap is zeros that nothing reads, so a word that is in use is worth a few tries.
#define TRIES_FOR_USED_WORD 16

enum mutation { CHANGE_BYTES, COPY_OTHER_WORD, POINT_ANYWHERE, USE_EXTREME, MUTATIONS };

static size_t below(unsigned *seed, size_t limit)
{
	return (size_t)rand_r(seed) % limit;
}

static uint8_t *pick_word(uint8_t *data, size_t size, unsigned *seed)
{
	uint8_t *word;
	int tries = 0;
	do
		word = data + below(seed, size / MF_WORD) * MF_WORD;
	while (!mf_load_word(word) && ++tries < TRIES_FOR_USED_WORD);
	return word;
}

void mutate_heap(uint8_t *data, size_t size, unsigned seed)
{
	static const uint64_t extremes[] = { 0,		 1,	    INT16_MAX,		 INT32_MAX,
					     UINT32_MAX, INT64_MAX, (uint64_t)INT64_MIN, UINT64_MAX };
	if (size < MF_WORD)
		return;
	uint8_t *place = pick_word(data, size, &seed);
	uint64_t word = mf_load_word(place);
	switch (below(&seed, MUTATIONS)) {
	case CHANGE_BYTES:
		LLVMFuzzerMutate((uint8_t *)&word, sizeof word, sizeof word);
		break;
	case COPY_OTHER_WORD:
		word = mf_load_word(pick_word(data, size, &seed));
		break;
	case POINT_ANYWHERE:
		word = FAKE_MEMORY_START + below(&seed, size / MF_WORD) * MF_WORD;
		break;
	default:
		word = extremes[below(&seed, MF_COUNT(extremes))];
	}
	memcpy(place, &word, sizeof word);
}
