// The C half of the demo: it calls back into Python for each word, and does some work of its own.
#include <stdint.h>
#include <sys/prctl.h>

#define FNV_OFFSET UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

void allow_tracing(void);
uint64_t stretch(const char *word, long rounds);
long tally_words(const char **words, long count, long (*score)(const char *));

// Lets the demo work without sudo where Yama allows tracing only of descendants.
void allow_tracing(void)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
}

static uint64_t mix_word(uint64_t hash, const char *word)
{
	for (; *word; word++)
		hash = (hash ^ (unsigned char)*word) * FNV_PRIME;
	return hash;
}

uint64_t stretch(const char *word, long rounds)
{
	uint64_t hash = FNV_OFFSET;
	while (rounds-- > 0)
		hash = mix_word(hash, word);
	return hash;
}

long tally_words(const char **words, long count, long (*score)(const char *))
{
	long total = 0;
	for (long i = 0; i < count; i++)
		total += score(words[i]);
	return total;
}
