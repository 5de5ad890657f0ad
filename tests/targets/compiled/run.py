"""Runs the statement that it is given, in which compiled code comes to call `rest`."""
import sys


def rest(*arguments):
    print("ready", flush=True)
    sys.stdin.readline()


del sys.path[0]  # which has the sources of the modules
exec(sys.argv[1])
