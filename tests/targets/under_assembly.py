"""Arguments: a build of assembly.c; how many times to go through it; a way to wait, or "kernel" to spin in it."""
import ctypes
import sys
import threading

import native

run_kernel = ctypes.CDLL(sys.argv[1]).run_kernel
how = sys.argv[3]


def descend(depth):
    if depth:
        run_kernel(ctypes.CFUNCTYPE(None)(lambda: native.call(descend, depth - 1)))
    if how != "kernel":
        native.stay("ready", how, 0)
    sys.stdout.write("ready\n")
    sys.stdout.flush()
    while True:
        run_kernel(None)  # line: kernel


if sys.argv[4:] == ["thread"]:
    sys.setrecursionlimit(10000)
    threading.stack_size(32 << 20)
    threading.Thread(target=descend, args=[int(sys.argv[2])]).start()
else:
    descend(int(sys.argv[2]))
