# cython: language_level=3, binding=False
"""Little enough to compile with optimization, which puts each body inside its wrapper."""
from __main__ import rest


cdef inline object inlined():
    return rest()  # in inlined


def descend(depth):
    if depth:
        return descend(depth - 1)  # deeper
    return inlined()  # in descend


def spin():
    cdef double total = 1
    while total:
        total = total * 0.5 + 1  # in spin
