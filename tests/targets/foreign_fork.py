"""Forks behind the interpreter's back while a second thread runs Python. The child then starts a thread, which gets the
lost thread's descriptor and stack. Arguments: "python" or "c" for the kind of that thread; a way to wait."""
import ctypes
import os
import sys
import threading

import native

PR_SET_PDEATHSIG, SIGKILL = 1, 9
libc = ctypes.PyDLL(None)
is_parked = threading.Event()


def lost():
    is_parked.set()
    threading.Event().wait()


def born_later():
    native.stay(str(os.getpid()), sys.argv[2], 0)


threading.Thread(target=lost).start()
is_parked.wait()
sys.stdout.write("started\n")
sys.stdout.flush()
sys.stdin.readline()
if libc.fork() == 0:
    libc.prctl(PR_SET_PDEATHSIG, ctypes.c_long(SIGKILL))
    if sys.argv[1] == "python":
        threading.Thread(target=born_later).start()
    else:
        libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.pause, None)
        os.write(1, b"%d\n" % os.getpid())
libc.pause() if sys.argv[1] == "c" else threading.Event().wait()
