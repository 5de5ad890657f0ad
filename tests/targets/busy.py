"""Keeps the interpreter, the C library, the vDSO and libffi busy."""
import ctypes
import json
import re
import time
import zlib

from truth import say

libc = ctypes.CDLL(None)


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_int), ctypes.POINTER(ctypes.c_int))
def compare(a, b):
    return a[0] - b[0]


def sort_in_c():
    libc.qsort((ctypes.c_int * 6)(3, 1, 4, 1, 5, 9), ctypes.c_size_t(6), ctypes.c_size_t(4), compare)


def work():
    text = json.dumps([{"key": number, "time": time.time()} for number in range(20)])
    re.findall(r"\d+", text)
    zlib.compress(text.encode(), 1)
    sorted(json.loads(text), key=lambda item: -item["key"])
    sort_in_c()


say("ready")
while True:
    work()
