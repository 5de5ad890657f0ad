// Built twice, with another FUNCTION each time, and otherwise the same.
#ifndef FUNCTION
#define FUNCTION in_first
#endif
#ifndef ROUNDS
#define ROUNDS 10000000
#endif

void FUNCTION(void);

void FUNCTION(void)
{
	for (volatile int round = 0; round < ROUNDS; round++)
		continue;
}
