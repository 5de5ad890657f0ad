"""Spins in before(). Each line of input moves it on: into a library loaded only then, an exec, or its end."""
import os
import select
import sys

from truth import say


def before():
    while not select.select([0], [], [], 0)[0]:
        pass
    return os.read(0, 100).decode().strip()


def after():
    import native
    say("loaded")
    while not select.select([0], [], [], 0)[0]:
        native.watch_clock(1000000, 0)


say("ready")
order = "load" if sys.argv[1:] else before()
if order == "exec":
    os.execv(sys.executable, [sys.executable, __file__, "again"])
elif order == "load":
    after()
