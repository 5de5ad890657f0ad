"""Calls the library of bound.c, whose path is the argument."""

import ctypes
import sys

wrapper = ctypes.CDLL(sys.argv[1]).__pyx_pw_wrapper


@ctypes.CFUNCTYPE(None)
def callback():
    pass  # is called back


def main():
    wrapper(callback)  # calls
    wrapper(callback)  # calls again


main()
