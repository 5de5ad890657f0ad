"""One thread computes, and another makes system calls that no stop can interrupt, of about a tenth of a second. It
keeps the GIL meanwhile, or it would not be stopped at all."""
import ctypes
import hashlib
import mmap
import threading

MAP_POPULATE = 0x8000  # in the module mmap only since 3.10
SIZE = ctypes.c_size_t(400 << 20)
libc = ctypes.PyDLL(None)
libc.mmap.restype = ctypes.c_void_p


def in_kernel():
    while True:
        address = libc.mmap(None, SIZE, mmap.PROT_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_POPULATE,
                            -1, ctypes.c_long(0))
        libc.munmap(ctypes.c_void_p(address), SIZE)


def spin():
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)


threading.Thread(target=in_kernel, daemon=True).start()
print("ready", flush=True)
spin()
