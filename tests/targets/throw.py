"""An exception thrown through a generator that delegates to another."""
import native
from truth import own_stack


def inner():
    try:
        yield
    except KeyError:
        native.stay(own_stack(), "poll", 0)


def delegating():
    yield from inner()


def thrower():
    generator = delegating()
    next(generator)
    generator.throw(KeyError())


native.call(thrower)
