"""Prints its id, and waits. For each line of input, it first runs that line, and then prints an empty one."""
import ctypes
import os
import sys

LIBC = ctypes.CDLL(None)
ARGUMENTS_START, ENVIRONMENT_END = 48, 51  # among the fields of /proc/PID/stat
PR_SET_NAME = 15


def set_title(title):
    """As setproctitle does: moves the environment to the heap, and writes over its old place and the arguments."""
    for name, value in list(os.environ.items()):
        os.putenv(name, value)
    with open("/proc/self/stat") as stat:
        fields = [None] * 3 + stat.read().rsplit(")", 1)[1].split()
    start, end = int(fields[ARGUMENTS_START]), int(fields[ENVIRONMENT_END])
    ctypes.memset(start, 0, end - start)
    ctypes.memmove(start, title, len(title))
    LIBC.prctl(PR_SET_NAME, title)


def set_only(settings):
    os.environ.clear()
    os.environ.update(setting.split("=") for setting in settings.split())


os.write(1, ("%d\n" % os.getpid()).encode())
for line in iter(sys.stdin.readline, ""):
    exec(line)
    os.write(1, b"\n")
