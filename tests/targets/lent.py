"""A subinterpreter that the main thread makes and another thread runs."""
import sys
import threading

try:
    import _xxsubinterpreters as interpreters
except ImportError:
    import _interpreters as interpreters

SOURCE = """
import os, time
def inside():
    os.write(1, b"ready\\n")
    time.sleep(1000)
inside()
"""


def borrower(interpreter):
    interpreters.run_string(interpreter, SOURCE)


threading.Thread(target=borrower, args=(interpreters.create(),), name="borrower").start()
sys.stdin.readline()
