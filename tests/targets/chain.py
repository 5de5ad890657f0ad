"""Python -> C -> Python -> C, through a generator. The argument says how the last C function waits."""
import sys

import native
from truth import own_stack


class Store(object):
    def lookup(self):
        native.stay(own_stack(), sys.argv[1], 1)  # line: lookup


def produce():
    yield 1
    yield Store().lookup()  # line: produce


def callback():
    for _ in produce():  # line: callback
        pass


def outer():
    native.call(callback)  # line: outer


outer()  # line: module
