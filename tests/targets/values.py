# coding: utf-8
"""Waits in a frame with values of all kinds, and greets with what each should look like."""
import collections
import ctypes
import json
import os
import random
import struct
import sys
import threading


class Point(object):
    def __init__(self, x, y):
        self.x = x
        self.y = y

    def __repr__(self):
        return "Point(%s)" % ", ".join("%s=%r" % (name, getattr(self, name)) for name in vars(Point(0, 0)))


class Slotted(object):
    __slots__ = "kept", "unset"


class Both(Slotted):
    pass


class Loud(object):
    class Nested(object):
        pass

    def __repr__(self):
        os._exit(3)


class Text(str):
    pass


def wait(expected):
    os.write(1, (json.dumps(expected) + "\n").encode())
    os.read(0, 1)


def as_repr_has_them(first, second=2.5, *rest, **named):
    nothing, yes, no = None, True, False
    small = [0, 1, -1, 255, 2 ** 30 - 1, 2 ** 30, -2 ** 31, 2 ** 64, -10 ** 40, 10 ** 27]
    large = 7 ** 4000
    floats = [0.0, -0.0, 0.1, 1 / 3.0, 1e16, 1e15, 1.5e-7, 1e-4, 123456.789, 5e-324, 1.7976931348623157e308,
              float("inf"), -float("inf"), float("nan"), 1j, 1.5 - 2j, 2.0 ** -24]
    chance = random.Random(1)
    any_floats = struct.unpack("30d", bytearray(chance.randrange(256) for _ in range(240)))
    texts = ["", "plain", "it's", 'say "hi"', "both ' \"", "tab\t\n\r\\ \x00\x1b\x7f", "é\xa0\xad", "жи\u200b\u2028",
             "😀\ud800\U000e0001"]
    raw = b"".join(struct.pack("B", number) for number in range(256))
    containers = [[], (), {}, (1,), (1, [2, {3: (4,)}]), {"a": 1, 2: None}]
    emptied = dict.fromkeys(range(50))
    for key in range(47):
        del emptied[key]
    cycle = [1]
    cycle.append({"back": cycle})
    point, materialised = Point(1, "two"), Point([3], Point(4, 5))
    vars(materialised)
    deleted = 1
    del deleted
    if sys.version_info[0] > 2:
        sets = [set(), frozenset(), {1, "b", 3.0}, frozenset([(1, 2)]), set(range(9)) - {3}]
        sets[2].discard(1)
        reordered = Point.__new__(Point)
        reordered.y, reordered.x = 1, 2
        reordered = vars(reordered)
        others = [bytearray(b"ab\xff"), int, Point, Loud.Nested, wait, Ellipsis, KeyError("key", 2)]

    def closure():
        wait(expected)
        return first, point
    expected = {}
    expected.update((name, repr(value)) for name, value in locals().items()
                    if name not in ("expected", "closure", "chance"))
    closure()
    return locals()


def beyond_repr():
    both, loud, subclass = Both(), Loud(), Text("abc")
    both.kept, both.extra = 1, 2
    counts = collections.Counter(a=1)
    recent = collections.OrderedDict((str(number), number) for number in range(500))
    for key in map(str, range(498)):
        recent.move_to_end(key)
    failure = KeyError("key")
    failure.code = 404
    itself = Point(0, 0)
    itself.y = itself
    long_text, long_list, huge = "x" * 100000, list(range(10 ** 6)), -(1 << 100000)
    deep = [[[[[[[1]]]]]]]
    wide = [["y" * 200] * 30] * 30
    broken = [1, None]
    ctypes.c_uint64.from_address(ctypes.c_uint64.from_address(id(broken) + object.__basicsize__ + 8).value).value = 64
    wait([failure, both, loud, subclass, counts, long_text, long_list, huge, deep, wide, broken] and {})


def arrays():
    import numpy
    matrix, flags, scalar = numpy.zeros((3, 4), "float32"), numpy.ones(5, bool), numpy.array(7)
    wait([matrix, flags, scalar] and {})


def count_in_step(state):
    """Whenever it can be stopped in here, the numbers differ by one at most."""
    number = 1000
    while True:
        number += 1
        state[:] = [number, number]


def changing():
    import select
    state = [0, 0]

    def wake_often():
        poller = select.epoll()
        while True:
            poller.poll(0.001)
            ballast[0] += 1
            ballast[-1] += 1
    ballast = [1000] * 20
    padding = [[list(range(30)) for _ in range(30)] for _ in range(30)]
    thread = threading.Thread(target=wake_often if sys.argv[2] == "waking" else lambda: count_in_step(state))
    thread.daemon = True
    thread.start()
    wait(padding and {})


SETTING = {"debug": True}
if sys.argv[1] == "as_repr_has_them":
    as_repr_has_them("user:7", 1.5, "more", key=b"value")
else:
    globals()[sys.argv[1]]()
