"""One thread in two interpreters."""
import native

SOURCE = """
import native
def inside():
    native.stay("ready", "poll", 1)
inside()
"""


def enter():
    native.in_subinterpreter(SOURCE)


enter()
