"""Arguments: pairs of a copy of tiny_jit and its way to announce code. Python runs between each two."""
import ctypes
import sys

import native


def descend(pairs):
    if not pairs:
        native.stay("ready", "poll", 0)
    deeper = ctypes.CFUNCTYPE(None)(lambda: descend(pairs[2:]))
    ctypes.CDLL(pairs[0]).tiny_jit_call(pairs[1].encode(), deeper)


native.call(descend, sys.argv[1:])
