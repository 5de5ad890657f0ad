// Built twice, with another FUNCTION each time, and otherwise the same.
#ifndef FUNCTION
#define FUNCTION in_first
#endif

void FUNCTION(void);

void FUNCTION(void)
{
	enum { ROUNDS = 10000000 };
	for (volatile int round = 0; round < ROUNDS; round++)
		continue;
}
