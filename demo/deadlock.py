"""Deadlocks on the GIL and a C mutex; docs/hangs.md walks through it."""

import ctypes
import os
import threading
import time

MUTEX_SIZE = 40
mutex = ctypes.create_string_buffer(MUTEX_SIZE)
releasing_the_gil = ctypes.CDLL(None)
keeping_the_gil = ctypes.PyDLL(None)
refreshing = threading.Event()


def refresh_cache() -> None:
    releasing_the_gil.pthread_mutex_lock(mutex)
    refreshing.set()
    time.sleep(1)
    releasing_the_gil.pthread_mutex_unlock(mutex)


def look_up() -> None:
    keeping_the_gil.pthread_mutex_lock(mutex)
    keeping_the_gil.pthread_mutex_unlock(mutex)


threading.Thread(target=refresh_cache, name="refresher").start()
refreshing.wait()
print(os.getpid(), flush=True)
look_up()
