"""Python -> C -> Python -> C, with arguments and locals, and room to list around each call."""
import native


def inner(word, count=2):
    doubled = word * count  # line: comment
    native.stay("ready", "poll", 0)  # line: inner
    return doubled


def middle(word):
    size = len(word)
    inner(word)  # line: middle
    return size


def outer():
    native.call(middle, "abc")  # line: outer


# The lines below are here so that a listing can go on past the frames' own.
#
#
#
#
#
#
#
#
outer()  # line: module
