"""Python sorts with qsort, through cffi or ctypes. It goes on for ever, or with "rest" waits in a comparison."""
import ctypes
import os
import sys
import time

COUNT = 200
rests = False


def compare(left, right):
    if rests:
        os.write(1, b"ready\n")
        time.sleep(1000)  # line: rest
    return left[0] - right[0]


def with_cffi():
    import cffi
    ffi = cffi.FFI()
    ffi.cdef("void qsort(void *, size_t, size_t, int (*)(int *, int *));")
    return ffi.dlopen(None).qsort, ffi.new("int[]", COUNT), ffi.callback("int(int *, int *)", compare)


def with_ctypes():
    pointer = ctypes.POINTER(ctypes.c_int)
    return ctypes.CDLL(None).qsort, (ctypes.c_int * COUNT)(), ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer)(compare)


qsort, items, callback = with_cffi() if sys.argv[1] == "cffi" else with_ctypes()


def sort(times):
    for _ in range(times):
        qsort(items, COUNT, 4, callback)  # line: sort


sort(1500 if sys.argv[1] == "cffi" else 20)
rests = sys.argv[2:] == ["rest"]
if not rests:
    os.write(1, b"ready\n")
sort(1 << 60)
