"""Damages its own interpreter's data, in the way that the argument names, and then waits in C."""
import ctypes
import sys

import native

PUBLISHED_VERSION = 8  # in _PyRuntime, from 3.13
PUBLISHED_FIELDS, PUBLISHED_SIZE = 40, 512
MINOR = sys.hexversion & 0xffff0000
VERSIONS = {"future": 0x036300F0, "beta": MINOR | 0xB4, "candidate": MINOR | 0xC2, "shifted": MINOR | 0xC1}
F_BACK = 24  # in a frame object, to 3.10


def innermost():
    frame = sys._getframe(1)
    if sys.argv[1] in VERSIONS:
        runtime = ctypes.addressof(ctypes.c_char.in_dll(ctypes.pythonapi, "_PyRuntime"))
        ctypes.c_uint64.from_address(runtime + PUBLISHED_VERSION).value = VERSIONS[sys.argv[1]]
        if sys.argv[1] == "shifted":
            ctypes.memmove(runtime + PUBLISHED_FIELDS + 8, runtime + PUBLISHED_FIELDS + 16, PUBLISHED_SIZE)
    else:
        ctypes.c_uint64.from_address(id(frame) + F_BACK).value = id(frame) if sys.argv[1] == "cycle" else 0x1000
    native.stay("ready", "poll", 1)


def middle():
    innermost()


native.call(middle)
