"""large_calls.py LIBRARY KIND python|mixed|native: makes calls of large_calls.c for ever, from Python, from Python
between other work, or in a thread that has no Python. For each line of input it prints its calls, and those cut short.
"""
import ctypes
import sys
import threading

from truth import say

library = ctypes.CDLL(sys.argv[1])


def answer():
    for _ in iter(sys.stdin.readline, ""):
        say("%d %d" % tuple(ctypes.c_long.in_dll(library, name).value for name in ("calls", "harmed")))


def transfer():
    library.make_call()


def compute():
    return sum(number * number for number in range(20000))


library.prepare(sys.argv[2].encode())
say("ready")
if sys.argv[3] == "native":
    library.call_in_a_thread()
    answer()
threading.Thread(target=answer, daemon=True).start()
while True:
    transfer()
    if sys.argv[3] == "mixed":
        compute()
