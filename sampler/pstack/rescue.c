#include "pstack/rescue.h"

#include "common/list.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define PATIENCE_SECONDS 5 // with a reader of our output that has stopped reading
#define STATUS_OF_SIGNALS 128

static struct {
	pthread_mutex_t lock;
	sigset_t signals;
	void (*print)(void *arg);
	void *arg;
} rescue = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void *await_signal(void *unused)
{
	int received;
	if (sigwait(&rescue.signals, &received) != 0)
		return unused;
	pthread_sigmask(SIG_UNBLOCK, &rescue.signals, NULL); // a second signal ends us at once
	alarm(PATIENCE_SECONDS);
	rescue_lock();
	if (rescue.print)
		rescue.print(rescue.arg);
	fflush(stdout);
	raise(received);
	_exit(STATUS_OF_SIGNALS + received); // the first process of a container ignores the signal
}

void rescue_begin(void (*print)(void *arg), void *arg)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP };
	// The thread must take no other signal: a SIGTSTP there would suspend us while we hold the target.
	sigset_t all;
	sigset_t previous;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	sigemptyset(&rescue.signals);
	for (size_t i = 0; i < COUNT(endings); i++) {
		struct sigaction action;
		sigaction(endings[i], NULL, &action);
		if (action.sa_handler == SIG_DFL && !sigismember(&previous, endings[i]))
			sigaddset(&rescue.signals, endings[i]);
	}
	rescue.print = print;
	rescue.arg = arg;
	pthread_t thread;
	if (pthread_create(&thread, NULL, await_signal, NULL) == 0) {
		pthread_detach(thread);
		sigorset(&previous, &previous, &rescue.signals);
	}
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void rescue_lock(void)
{
	pthread_mutex_lock(&rescue.lock);
}

void rescue_unlock(void)
{
	pthread_mutex_unlock(&rescue.lock);
}

void rescue_end(void)
{
	rescue_lock();
	rescue.print = NULL;
	rescue_unlock();
	pthread_sigmask(SIG_UNBLOCK, &rescue.signals, NULL);
}
