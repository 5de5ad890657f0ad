// quiet_thread.h: threads that get none of the signals of the program that uses the library.
#pragma once

#include <pthread.h>

// As pthread_create, but the thread has all signals blocked.
int mf_start_quiet_thread(pthread_t *ret, const pthread_attr_t *attributes, void *(*run)(void *), void *arg);
