# cython: language_level=3
"""One chain of calls through every kind of Cython function. Each call is marked with the name of its caller."""
from cython.parallel cimport prange
from garage.tools cimport from_pxd

include "parts.pxi"

ctypedef fused number:
    int
    double

cdef object rest


cdef class Engine:
    def __cinit__(self):
        self.spin()  # in Engine.__cinit__

    def spin(self):
        return (1,
                self.both())  # in Engine.spin

    cpdef both(self):
        return self.hidden()  # in Engine.both

    cdef hidden(self):
        return self[0]  # in Engine.hidden

    def __getitem__(self, index):
        return self.speed  # in Engine.__getitem__

    @property
    def speed(self):
        return Driver().steer()  # in Engine.speed.__get__


class Driver:
    def steer(self):
        def turn():
            return next(laps())  # in Driver.steer.turn
        return turn()  # in Driver.steer


def laps():
    yield from_lambda()  # in laps


from_lambda = lambda: from_pxi()  # in <lambda>


cdef number fused_twice(number value):
    exported()  # in fused_twice
    return value * 2


cdef public object exported():
    return from_pxd(in_parallel)  # in exported


def in_parallel():
    cdef int i
    for i in prange(1, nogil=True, num_threads=1):
        with gil:
            rest()  # in in_parallel


from __main__ import rest
Engine()  # in <module>
