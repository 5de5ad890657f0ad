"""Loads the libraries that are named, and gives the address of each LIBRARY:FUNCTION that comes on stdin."""

import bz2  # noqa: F401
import ctypes
import sys
import zlib  # noqa: F401

libraries = [ctypes.CDLL(path) for path in sys.argv[1:]]
print("ready", flush=True)
for line in sys.stdin:
    path, function = line.strip().split(":")
    print(ctypes.cast(ctypes.CDLL(path or None)[function], ctypes.c_void_p).value, flush=True)
