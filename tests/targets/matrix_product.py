"""OpenBLAS's kernels are assembly with no unwind information."""
import numpy


def multiply(matrix):
    return matrix @ matrix  # line: product


def main():
    matrix = numpy.random.rand(600, 600)
    multiply(matrix)
    print("ready", flush=True)
    while True:
        multiply(matrix)


main()
