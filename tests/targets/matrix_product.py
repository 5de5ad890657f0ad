"""OpenBLAS's kernels are assembly with no unwind information."""
import sys

import numpy


def multiply(matrix):
    return matrix @ matrix  # line: product


def main():
    matrix = numpy.random.rand(600, 600)
    multiply(matrix)
    print("ready", flush=True)
    while True:
        (numpy.linalg.svd if sys.argv[1:] == ["svd"] else multiply)(matrix)


main()
