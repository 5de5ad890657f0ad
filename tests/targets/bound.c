// The user's functions among a binding generator's, which are named as Cython names its own.
#include <signal.h>

#define INLINED static inline __attribute__((always_inline))

static int total;

INLINED void __Pyx_count(void)
{
	total++;
}

static void __Pyx_call(void (*callback)(void))
{
	callback();
	total++;
}

INLINED void __pyx_pf_body(void (*callback)(void))
{
	total = 1;	      // body begins
	__Pyx_count();	      // counts
	__Pyx_call(callback); // calls back
	total = 2;	      // goes on
	raise(SIGUSR1);	      // signals
	total = 3;	      // body ends
}

void __pyx_pw_wrapper(void (*callback)(void));

void __pyx_pw_wrapper(void (*callback)(void))
{
	__pyx_pf_body(callback);
	total = 0;
}
