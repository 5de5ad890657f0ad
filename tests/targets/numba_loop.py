"""Python calls numba's code, which calls more of it, and that calls back."""
import ctypes
import sys

import numba

import native


@numba.njit(debug=True)
def leaf(count):
    total = 1.0
    for i in range(count):
        total = total * 1.0000001 + i  # line: leaf
    return total


def rest():
    native.stay("ready", "poll", 0)


call_back = ctypes.CFUNCTYPE(None)(rest)


@numba.njit(debug=True)
def middle(count):
    if count < 0:
        call_back()  # line: call_back
    return leaf(count) + leaf(count + 1)  # line: middle


def compute(count):
    return middle(count)  # line: compute


def main():
    compute(-1 if sys.argv[1:] else 1)
    print("ready", flush=True)
    while True:
        compute(100000)


main()
