"""One thread spins, and another makes system calls that no stop can interrupt, of about a tenth of a second."""
import mmap
import threading

SIZE = 400 << 20


def in_kernel():
    while True:
        mmap.mmap(-1, SIZE, mmap.MAP_PRIVATE | mmap.MAP_POPULATE).close()


def spin():
    while True:
        pass


threading.Thread(target=in_kernel, daemon=True).start()
print("ready", flush=True)
spin()
