"""After a line of input, a thread reads from address 0x1234. The argument is how many gigabytes to map first."""
import ctypes
import mmap
import sys
import threading

ballast = [mmap.mmap(-1, 1 << 30, mmap.MAP_PRIVATE) for _ in range(int(sys.argv[1]))]
for block in ballast:
    block[0] = 1


def crash():
    print("ready", flush=True)
    sys.stdin.readline()
    ctypes.CDLL(None).strlen(ctypes.c_void_p(0x1234))  # line: crash


thread = threading.Thread(target=crash, name="doomed")
thread.start()
thread.join()
