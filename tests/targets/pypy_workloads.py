"""Workloads for PyPy, by name. Every call is by a plain name, so that a test can check it against this source."""
import os
import sys
import threading
import time


def inner(i):
    value = i * 3 + 1
    value ^= value >> 3
    return value % 1009 + value % 13


def outer(count):
    total = 0
    for i in range(count):
        total += inner(i)
    return total


def hot():
    outer(200000)


def fibonacci(n):
    if n < 2:
        return inner(n)
    left = fibonacci(n - 1)
    return left + fibonacci(n - 2)


def recursion():
    fibonacci(18)


# A recursion in which a missing or extra frame shows as a call that is not in the source.
def first(n):
    if n < 2:
        return n
    left = second(n - 1)
    return left + second(n - 2)


def second(n):
    if n < 2:
        return n
    left = third(n - 1)
    return left + third(n - 2)


def third(n):
    if n < 2:
        return n
    left = first(n - 1)
    return left + first(n - 2)


def rotation():
    first(20)


def odd(i):
    return inner(i) + inner(i + 1)


def even(i):
    if i % 3:
        return odd(i)
    return inner(i) if i % 5 else fibonacci(3)


def choose(i):
    if i & 1:
        return odd(i)
    return even(i)


def bridges():
    for i in range(20000):
        choose(i)


def numbers(count):
    for i in range(count):
        yield inner(i)


def doubled(count):
    for number in numbers(count):
        yield number * 2


def delegate(count):
    yield from doubled(count)


def generators():
    total = sum(delegate(5000))
    for number in doubled(5000):
        total += number


def relay(depth, count):
    if depth:
        yield from relay(depth - 1, count)
    else:
        for i in range(count):
            yield inner(i)


def relays():
    for _ in relay(4, 20000):
        pass


rounds = iter(range(1 << 60))


def leaving():
    """Once its loop is compiled, PyPy is always leaving it to record a bridge, and giving that up."""
    is_compiled = next(rounds) > 0
    if is_compiled:
        import pypyjit
        pypyjit.set_param(trace_limit=1, trace_eagerness=1)
    for _ in relay(4, 8 if is_compiled else 20000):
        pass


class Pause:
    def __await__(self):
        yield


async def leaf_task(count):
    for i in range(count):
        inner(i)
        await Pause()


async def middle_task(count):
    await leaf_task(count)


async def other_task(count):
    await leaf_task(count)


async def top_task(count):
    await middle_task(count)
    await other_task(count)


def coroutines():
    for _ in top_task(3000).__await__():
        pass


def fail(i):
    if inner(i) % 3 == 0:
        raise ValueError(i)


def attempt(i):
    try:
        fail(i)
    except ValueError:
        return odd(i)
    finally:
        inner(i)


def exceptions():
    for i in range(10000):
        attempt(i)


def tree(depth):
    if not depth:
        return [str(depth)]
    left = tree(depth - 1)
    return [left, tree(depth - 1)]


def allocation():
    tree(12)


TEMPLATE = """
def helper_{0}(i):
    return inner(i) + {0}
def made_{0}():
    for i in range(3000):
        helper_{0}(i)
"""
serial = iter(range(1 << 60))


def recompilation():
    number = next(serial)
    names = {"inner": inner}
    exec(TEMPLATE.format(number), names)
    made = names["made_%d" % number]
    made()


def nap(depth):
    if depth:
        return nap(depth - 1)
    time.sleep(0.0002)


def napper():
    while True:
        nap(3)


def brief():
    tree(6)


def threads():
    if threading.active_count() == 1:
        threading.Thread(target=napper, daemon=True).start()
    thread = threading.Thread(target=brief)
    thread.start()
    tree(10)
    thread.join()


def short_threads():
    started = [threading.Thread(target=int) for _ in range(8)]
    for thread in started:
        thread.start()
    for thread in started:
        thread.join()


def player(other):
    for i in range(2000):
        odd(i)
        other.switch()


def greenlets():
    import greenlet
    child = greenlet.greenlet(player)
    child.switch(greenlet.getcurrent())
    while not child.dead:
        fibonacci(3)
        child.switch()


def main():
    workload = globals()[sys.argv[1]]
    for _ in range(20):
        workload()
    os.write(1, b"ready\n")
    while True:
        workload()


main()
