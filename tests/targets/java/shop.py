"""shop.py LIBJVM CLASSES price|collect [JVM OPTION]...: a Python line spends its time in Java, or in the JVM."""

import sys

import jpype

libjvm, classes, how, *options = sys.argv[1:]
jpype.startJVM(libjvm, *options, classpath=[classes])
shop, system = jpype.JClass("Shop"), jpype.JClass("java.lang.System")


def order(rounds):
    shop.checkout(rounds)  # calls Java


order(300)
print("ready", flush=True)
while how == "collect":
    system.gc()
while True:
    order(1000)
