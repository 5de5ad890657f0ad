"""Python on both sides of C code that has no unwind information."""
import ctypes
import sys

import native


@ctypes.CFUNCTYPE(None)
def inside():
    native.stay("ready", "poll", 0)


def outside():
    ctypes.CDLL(sys.argv[1]).library_call(inside)


native.call(outside)
