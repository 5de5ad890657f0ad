#include "base/quiet_thread.h"

#include <signal.h>

int mf_start_quiet_thread(pthread_t *ret, const pthread_attr_t *attributes, void *(*run)(void *), void *arg)
{
	sigset_t all;
	sigset_t previous;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	int failure = pthread_create(ret, attributes, run, arg);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return failure;
}
