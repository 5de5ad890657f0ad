"""Arguments: a build of vforks.c, its function, and whether the child spins. The child is made by a second thread."""
import ctypes
import sys
import threading


def spawn():
    getattr(ctypes.CDLL(sys.argv[1]), sys.argv[2])(int(sys.argv[3]))


threading.Thread(target=spawn).start()
