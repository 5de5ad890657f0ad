"""bridge.py LIBJVM CLASSES block|spin|late [JVM OPTION]...: Python calls Java, which calls Python."""

import os
import sys

import jpype

CALLS_UNTIL_COMPILED = 30000
libjvm, classes, how, *options = sys.argv[1:]


def callback(number):
    if number == CALLS_UNTIL_COMPILED - 1 and how == "block":
        print("ready", flush=True)
        os.read(0, 1)  # blocks
    return number


def call_java():
    jpype.JClass("Bridge").outer(callback, CALLS_UNTIL_COMPILED)  # calls Java


def main():
    if how == "late":
        print("there is no JVM yet", flush=True)
        input()
    jpype.startJVM(libjvm, *options, classpath=[classes])
    call_java()
    print("ready", flush=True)
    while True:
        call_java()


main()
