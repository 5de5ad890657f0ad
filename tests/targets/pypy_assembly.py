"""A loop that PyPy compiles calls a build of assembly.c."""
import sys

import cffi

ffi = cffi.FFI()
ffi.cdef("void run_kernel(void *);")
library = ffi.dlopen(sys.argv[1])


def compute():
    while True:
        library.run_kernel(ffi.NULL)


print("ready", flush=True)
compute()
