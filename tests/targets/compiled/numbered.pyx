# cython: language_level=3
"""Functions whose serial numbers, in their C names, look like the lengths of scopes. So their order matters."""
from __main__ import rest


def outer():
    return lambda: next(laps())  # its wrapper's 5outer_lambda looks like the function outer_lambda, number 5


def second():
    pass


def laps():  # its wrapper is number 5
    yield next(from_lambda())


from_lambda = lambda: (yield rest())


ctypedef fused number:
    short
    int
    long
    long long
    float
    double


cpdef turn_by(number angle, then):  # one specialization is number 12, the length of __pyx_fuse_0
    return then()


cdef class Gear:
    def __add__(self, other):
        return 1 + self

    def __radd__(self, other):
        return rest()
