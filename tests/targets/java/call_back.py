"""call_back.py LIBJVM [JVM OPTION]...: Java calls a built-in of Python's, which takes nearly all the time."""

import functools
import sys

import jpype

jpype.startJVM(*sys.argv[1:])
long_sum = jpype.JProxy("java.lang.Runnable", {"run": functools.partial(sum, range(1000000))})
java_caller = jpype.JClass("java.lang.Thread")(long_sum)


def add_up():
    java_caller.run()


add_up()
print("ready", flush=True)
while True:
    add_up()
