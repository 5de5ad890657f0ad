"""Has a thread in each of several waits, named after it. Prints a line if a wait is disturbed. With an argument, the
main thread computes."""

import ctypes
import os
import select
import signal
import socket
import sys
import threading
import time

LIBC = ctypes.CDLL(None)
quiet, _kept_open = os.pipe()
_never_read, full = os.pipe()
ours, _theirs = socket.socketpair()
taken = threading.Lock()
taken.acquire()


def in_sleep():
    time.sleep(1000)


def in_lock():
    taken.acquire()


def in_read():
    os.read(quiet, 1)


def in_select():
    select.select([quiet], [], [])


# The C library is called directly, since Python would hide an EINTR.
def in_epoll():
    LIBC.epoll_wait(LIBC.epoll_create1(0), ctypes.create_string_buffer(16), 1, -1)


def in_write():
    os.write(full, bytes(bytearray(1 << 21)))  # with pages of 64 kB, a pipe holds half of that


def in_send():
    ours.send(bytes(bytearray(1 << 24)))


def wait(function):
    function()
    print("disturbed " + function.__name__)
    sys.stdout.flush()


def compute():
    while True:
        sum(range(1000))


def answer(*_):
    print("undisturbed")
    sys.stdout.flush()


signal.signal(signal.SIGUSR1, answer)
for function in in_sleep, in_lock, in_read, in_select, in_epoll, in_write, in_send:
    threading.Thread(target=wait, args=[function], name=function.__name__).start()
print("ready")
sys.stdout.flush()
if sys.argv[1:]:
    compute()
while True:
    signal.pause()
