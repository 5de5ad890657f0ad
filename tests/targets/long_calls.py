"""Alternates between one long system call and as much time in Python, by the clock."""
import mmap
import time

from truth import say

MAP_POPULATE = 0x8000


def in_kernel():
    mmap.mmap(-1, 100 << 20, mmap.MAP_PRIVATE | MAP_POPULATE).close()


def in_python(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


say("ready")
while True:
    start = time.monotonic()
    in_kernel()
    in_python(time.monotonic() - start)
