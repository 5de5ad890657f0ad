"""Python -> libffi -> qsort -> a libffi callback -> Python."""
import ctypes

import native


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
def compare(a, b):
    native.stay("ready", "poll", 0)


def sort_in_c():
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), ctypes.c_size_t(2), ctypes.c_size_t(4), compare)


sort_in_c()
