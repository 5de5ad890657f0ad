"""A parallel loop, whose name in numba holds an address."""
import numba


def make():
    @numba.njit(parallel=True)
    def total(count):
        result = 0.0
        for i in numba.prange(count):
            result += i ** 0.5
        return result
    return total


total = make()
total(1)
print("ready", flush=True)
total(1 << 60)
