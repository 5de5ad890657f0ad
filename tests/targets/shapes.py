"""Statements of many shapes, to step through.

With the argument "trace", prints what sys.settrace reports, as JSON. With a number, runs that often first, so that the
interpreter specialises and fuses instructions.
"""

import os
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
        del kind  # 3.9 reports no line to a tracer where an exception enters a `finally` of one line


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


def trace():
    """An event is its kind, its frame, the frame's caller, its function and its line."""
    import json
    frames, events = {}, []

    def on_event(frame, kind, argument):
        number, caller = (frames.setdefault(each, len(frames)) for each in (frame, frame.f_back))
        events.append((kind, number, caller, frame.f_code.co_name, frame.f_lineno))
        return on_event
    sys.settrace(on_event)
    tour()
    sys.settrace(None)
    print(json.dumps(events))


if sys.argv[1] == "trace":
    trace()
else:
    for _ in range(int(sys.argv[1])):
        tour()
    os.getppid()  # GDB waits for this
    tour()
    os.getppid()
