"""Functions that cannot throw, for which LLVM writes no unwind information. Arrays are passed on the stack."""
import math

import numba
import numpy


@numba.njit
def wave(values, weights, depth):
    if depth:
        return wave(weights, values, depth - 1) * 0.5 + math.sqrt(depth)
    total = 0.0
    for i in range(len(values)):
        total += math.sin(values[i]) * weights[i]
    return total


@numba.njit
def waves(values, rounds):
    total = 0.0
    for i in range(rounds):
        total += math.cos(wave(values, values, 2 + i % 2))
    return total


@numba.vectorize(["float64(float64)"])
def elementwise(value):
    return math.sin(value) + 1


def main():
    values = numpy.arange(5.0)
    waves(values, 1)
    many = numpy.arange(20000.0)
    print("ready", flush=True)
    while True:
        waves(values, 20000)
        elementwise(many)


main()
