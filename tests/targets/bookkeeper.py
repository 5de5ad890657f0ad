"""Crashes in ledger.c, after printing what Python itself makes of the expressions that are its arguments."""

import collections
import json
import os  # noqa: F401
import sys

import ledger

LIMIT = 12
late = "the global"
Point = collections.namedtuple("Point", "x y")


class Base(object):
    inherited = "from the base"


class Mixin(object):
    mixed_in = ["second in the order"]
    hidden = "the class's"


class Account(Base, Mixin):
    def __init__(self):
        self.owner = {"name": "Ada", "tags": ("a", "b")}
        self.hidden = "the instance's"
        self.__dict__["balance"] = "never the answer"
        self.__dict__["replaced"] = "no method now"

    @property
    def balance(self):
        return 1

    def method(self):
        pass

    def replaced(self):
        pass


class Slotted(object):
    __slots__ = "filled", "empty"


class Lazy(object):
    def __getattr__(self, name):
        return 1


class Proxy(object):
    def __getattribute__(self, name):
        return 1


class Rows(list):
    pass


class Doubling(dict):
    def __getitem__(self, key):
        return 2


class OldInPython2:
    shared = 4


def post(row, captured):
    account, slotted, lazy, proxy, old = Account(), Slotted(), Lazy(), Proxy(), OldInPython2()
    slotted.filled = lazy.stored = proxy.stored = old.stored = [5]
    table = {"k": 1, b"raw\xff": 2, None: 3, True: 4, -7: 5, 2.0: 6, "caf\xe9 ]\x00'": 7, "": 8, 2 ** 40: 9}
    point, rows, doubling = Point(1, [2, 3]), Rows([8, 9]), Doubling(k=1)
    ordered, defaults = collections.OrderedDict(k=1), collections.defaultdict(list, k=2)
    word, raw, shadowed, text, error = "ledger", b"AB", "Python's", "Python's", OSError(2, "gone")
    book = ledger.Ledger()
    book.entries = [account, point]
    visible = dict(globals(), **locals())
    print(json.dumps({source: repr(eval(source, visible)) for source in sys.argv[1:]}))
    sys.stdout.flush()
    book.add(row, "C's " + "x" * 300)
    late = lambda: captured  # noqa: E731
    return late


post([1, "two", 3.5], "in a cell")
