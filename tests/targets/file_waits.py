"""Threads that wait for files in the directory that is given, each under the name of its case. Prints the ids of the
processes that hold the locks, which end with this one's standard input."""
import ctypes
import fcntl
import json
import os
import struct
import sys
import threading

F_OFD_SETLKW, F_LOCK, SYS_OPEN, SYS_OPENAT2 = 38, 1, 2, 437
HAS_OPEN = os.uname().machine == "x86_64"
LIBC = ctypes.CDLL(None)
holders = {}


def opened(name):
    return os.open(name, os.O_RDWR | os.O_CREAT)


def hold(name, take, bequeath=False):
    """With `bequeath`, the taker ends and leaves the descriptor to a child."""
    told, tell = os.pipe()
    taker = os.fork()
    if not taker:
        take()
        if not bequeath or not os.fork():
            os.write(tell, str(os.getpid()).encode())
            os.read(0, 1)
        os._exit(0)
    holders[name] = int(os.read(told, 20))
    if bequeath:
        os.waitpid(taker, 0)


def lock_ofd(fd, kind):
    fcntl.fcntl(fd, F_OFD_SETLKW, struct.pack("hhqqi4x", kind, os.SEEK_SET, 0, 0, 0))


def lock_from_offset():
    fd = opened("ranges")
    os.lseek(fd, 25, os.SEEK_SET)
    LIBC.lockf(fd, F_LOCK, ctypes.c_long(-10))


def upgrade_ofd():
    fd = opened("upgraded")
    os.dup(fd)
    lock_ofd(fd, fcntl.F_RDLCK)
    lock_ofd(fd, fcntl.F_WRLCK)


def lock_twice():
    fcntl.flock(opened("own"), fcntl.LOCK_EX)
    fcntl.flock(opened("own"), fcntl.LOCK_EX)


os.chdir(sys.argv[1])
hold("flock", lambda: fcntl.flock(opened("plain"), fcntl.LOCK_EX))
hold("other_family", lambda: fcntl.lockf(opened("plain"), fcntl.LOCK_EX))
hold("heir", lambda: fcntl.flock(opened("inherited"), fcntl.LOCK_EX), bequeath=True)
hold("reader", lambda: fcntl.flock(opened("shared"), fcntl.LOCK_SH))
hold("second_reader", lambda: fcntl.flock(opened("shared"), fcntl.LOCK_SH))
hold("low", lambda: fcntl.lockf(opened("ranges"), fcntl.LOCK_EX, 10, 0))
hold("middle", lambda: fcntl.lockf(opened("ranges"), fcntl.LOCK_EX, 15, 10))
hold("high", lambda: fcntl.lockf(opened("ranges"), fcntl.LOCK_EX, 0, 25))
hold("ofd", lambda: lock_ofd(opened("described"), fcntl.F_WRLCK))
hold("upgrade", lambda: lock_ofd(opened("upgraded"), fcntl.F_RDLCK))
terminal = os.ttyname(os.openpty()[1])
hold("device", lambda: fcntl.flock(os.open(terminal, os.O_NOCTTY), fcntl.LOCK_EX))
os.link("plain", "link")
for fifo in "fifo", "other\nfifo":
    os.mkfifo(fifo)
waits = {
    "flock": lambda: fcntl.flock(opened("plain"), fcntl.LOCK_SH),
    "link": lambda: fcntl.flock(opened("link"), fcntl.LOCK_EX),
    "heir": lambda: fcntl.flock(opened("inherited"), fcntl.LOCK_EX),
    "shared": lambda: fcntl.flock(opened("shared"), fcntl.LOCK_EX),
    "low": lambda: fcntl.lockf(opened("ranges"), fcntl.LOCK_SH, 10, 0),
    "middle": lock_from_offset,
    "high": lambda: fcntl.lockf(opened("ranges"), fcntl.LOCK_EX, 1, 1000),
    "ofd": lambda: fcntl.lockf(opened("described"), fcntl.LOCK_EX),
    "upgrade": upgrade_ofd,
    "own": lock_twice,
    "device": lambda: fcntl.flock(os.open(terminal, os.O_NOCTTY), fcntl.LOCK_EX),
    "child": lambda: os.waitpid(holders["flock"], 0),
    "openat": lambda: open(os.path.abspath("fifo")),
    "in_directory": lambda: os.open("other\nfifo", os.O_WRONLY, dir_fd=os.open(".", os.O_RDONLY)),
    "open": lambda: LIBC.syscall(SYS_OPEN, b"fifo", os.O_RDONLY) if HAS_OPEN else LIBC.open(b"fifo", os.O_RDONLY),
    "openat2": lambda: LIBC.syscall(SYS_OPENAT2, -100, b"./fifo", bytes(24), ctypes.c_long(24)),
}
for name, wait in waits.items():
    threading.Thread(target=wait, name=name, daemon=True).start()
print(json.dumps(holders), flush=True)
os.read(0, 1)
