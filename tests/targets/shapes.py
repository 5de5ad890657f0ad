"""Statements of many shapes, to step through. With the argument "trace", prints the lines that sys.settrace reports.

Each is "depth function line". A line that a frame repeats is left out, since a step passes over a loop within a line.
"""

import sys


class Manager:
    def __init__(self, swallows):
        self.swallows = swallows

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        return self.swallows


class Pause:
    def __await__(self):
        yield
        return 2


def add(*numbers):
    return sum(numbers)


def factorial(n):
    if n < 2:
        return 1
    return n * factorial(n - 1)


def numbers():
    first = 1
    yield first
    yield from (2, 3)
    try:
        yield 4
    finally:
        first = 0


def fails(kind):
    try:
        raise kind("no")
    except KeyError:
        raise
    finally:
        kind = None


async def inner():
    value = await Pause()
    return value


async def outer():
    value = await inner()
    value += 1
    return value


def branches(a, b):
    if a:
        b = a
    elif b:
        a = b
    while b < 3:
        b += 1
    for i in range(3):
        if i == 1:
            continue
        if i == 2:
            break
    else:
        a = 0
    c = add(
        a,
        b,
        1,
        a,
    )
    d = c
    e = (d if a
         else b)
    if not e:
        e = 1


def tour():
    branches(1, 0)
    branches(0, 1)
    total = factorial(3)
    for number in numbers():
        total += number
    squares = [n * n for n in range(4) if n != 2]
    total += sum(n for n in squares)
    squares.sort(key=lambda n: -n)
    for kind in KeyError, ValueError:
        try:
            fails(kind)
        except LookupError:
            total += 1
        except ValueError as error:
            total += len(error.args)
    with Manager(False):
        total += 1
    with Manager(True):
        fails(OSError)
    coroutine = outer()
    coroutine.send(None)
    try:
        coroutine.send(None)
    except StopIteration:
        pass
    return total


def trace(function):
    last_lines = {}

    def on_event(frame, event, argument):
        if event == "line" and last_lines.get(frame) != frame.f_lineno:
            last_lines[frame] = frame.f_lineno
            depth, older = 0, frame
            while older.f_code is not function.__code__:
                depth, older = depth + 1, older.f_back
            print(depth, frame.f_code.co_name, frame.f_lineno)
        return on_event
    sys.settrace(on_event)
    function()
    sys.settrace(None)


if sys.argv[1] == "trace":
    trace(tour)
else:
    for _ in range(int(sys.argv[1])):  # so that the interpreter specialises and fuses instructions
        tour()
    import os
    os.getppid()
    tour()
    print("the end")
