"""in_builtins.py EXPRESSION...: a thread for each expression, which is named after it and waits in it."""
import importlib
import os
import sys
import threading


class Modules(dict):
    def __missing__(self, name):
        return importlib.import_module(name)


def wait_in(expression):
    eval(expression, {}, Modules(held=held, pipe=os.pipe()[0]))


held = threading.Lock()
held.acquire()
for argument in sys.argv[1:]:
    thread = threading.Thread(target=wait_in, name=argument, args=[argument])
    thread.daemon = True
    thread.start()
print("ready")
sys.stdout.flush()
sys.stdin.read()
