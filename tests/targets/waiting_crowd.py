"""Threads that each wait under ten Python calls. The arguments: how many, and what they wait in."""
import ctypes
import sys
import threading

DEPTH = 10
libc = ctypes.CDLL(None)
never = threading.Lock()
never.acquire()
started = threading.Semaphore(0)
WAITS = {"lock": never.acquire, "ctypes": libc.pause}


def descend(depth, wait):
    if depth:
        return descend(depth - 1, wait)
    started.release()
    return wait()


for _ in range(int(sys.argv[1]) - 1):
    threading.Thread(target=descend, args=(DEPTH, WAITS[sys.argv[2]]), daemon=True).start()
    started.acquire()
print("ready", flush=True)
descend(DEPTH, WAITS[sys.argv[2]])
