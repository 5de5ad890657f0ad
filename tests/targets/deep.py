"""Nested Python/C round trips. Arguments: how many, how to wait, and whether in a thread."""
import sys
import threading

import native


def descend(depth):
    if depth:
        native.call(descend, depth - 1)
    else:
        native.stay("ready", sys.argv[2], 0)


sys.setrecursionlimit(100000)
if sys.argv[3] == "thread":
    threading.stack_size(64 << 20)
    thread = threading.Thread(target=descend, args=(int(sys.argv[1]),))
    thread.start()
    thread.join()
else:
    descend(int(sys.argv[1]))
