import numpy

MATRIX = numpy.ones((300, 300))


def with_gap():
    MATRIX @ MATRIX


def without():
    for _ in range(100_000):
        pass


print("ready", flush=True)
while True:
    with_gap()
    without()
