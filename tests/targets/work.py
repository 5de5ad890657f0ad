"""Usage: work.py HOW [ARGUMENT]. Each way of working ends by itself, or is ready when it prints."""

import contextlib
import ctypes
import gc
import glob
import hashlib
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import threading
import time

ELF_PADDING_OFFSET = 9
ENOUGH_STOPS = 30
SECONDS_TO_BE_FOUND = 10
SECONDS_TO_BE_COPIED = 0.1


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(2000):
            pass


def is_copied_by_kernel():
    """Whether a sampler has both this process and a BPF program open."""
    for name in glob.glob("/proc/[0-9]*/comm"):
        with contextlib.suppress(OSError), open(name) as comm:
            if comm.read() == "poorman-sample\n":
                links = {os.readlink(link) for link in glob.glob(os.path.dirname(name) + "/fd/*")}
                if {f"/proc/{os.getpid()}/task", "anon_inode:bpf-prog"} <= links:
                    return True


def burn_until_sampled():
    """A thread that never blocks gives up its CPU only when it is stopped. The kernel's copy leaves no trace."""
    def stops():
        return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
    enough = stops() + ENOUGH_STOPS
    deadline = time.monotonic() + SECONDS_TO_BE_FOUND
    while stops() < enough and time.monotonic() < deadline:
        burn(0.005)
        if is_copied_by_kernel():
            return burn(SECONDS_TO_BE_COPIED)


def ready():
    print("ready", flush=True)


def once(status):
    burn_until_sampled()
    sys.exit(int(status))


def in_pool_worker():
    burn_until_sampled()


def in_short_child():
    burn_until_sampled()


def in_orphan():
    burn_until_sampled()


def children():
    for method in "fork", "spawn":
        worker = multiprocessing.get_context(method).Process(target=in_pool_worker)
        worker.start()
        worker.join()
    for _ in range(10):
        if not os.fork():
            in_short_child()
            os._exit(0)
        os.wait()


def family():
    children()
    # The pipe stays open until the orphan has ended.
    subprocess.run(["sh", "-c", '"$0" "$1" in_orphan &', sys.executable, __file__], stdout=subprocess.PIPE)


def children_on_request():
    early = os.fork()
    if not early:
        sys.stdin.readline()
        in_pool_worker()
        children()
        os._exit(0)
    ready()
    os.wait()


def echo_signals():
    """Says which signals come, and which lines."""
    for number in signal.SIGINT, signal.SIGUSR1:
        signal.signal(number, lambda number, frame: os.write(1, f"got {signal.Signals(number).name}\n".encode()))
    print("ready", os.getpid(), os.isatty(0) and os.tcgetpgrp(0) == os.getpgrp(), flush=True)
    for line in sys.stdin:
        print("read", line.strip(), flush=True)


def swap_libraries(turns, *paths):
    """The loader puts each where the one before was."""
    unload = ctypes.CDLL(None).dlclose
    addresses = set()
    for _ in range(int(turns)):
        for name, path in zip(("first", "second"), paths):
            library = ctypes.CDLL(path)
            function = library[f"in_{name}"]
            addresses.add(ctypes.cast(function, ctypes.c_void_p).value)
            {"first": lambda: call_first(function), "second": lambda: call_second(function)}[name]()
            unload(ctypes.c_void_p(library._handle))
    for path in paths:
        os.unlink(path)
    print(len(addresses), file=sys.stderr)


def alter_library(how, path):
    function = ctypes.CDLL(path).in_first
    with open("/proc/self/maps") as mappings:
        start = next(int(line.split("-")[0], 16) for line in mappings if path in line)
    if how == "unmapped":
        assert ctypes.CDLL(None).munmap(ctypes.c_void_p(start), ctypes.c_size_t(os.sysconf("SC_PAGE_SIZE"))) == 0
    elif how != "not at all":
        with open("/proc/self/mem", "r+b", buffering=0) as memory:
            memory.seek(start + {"patched": ELF_PADDING_OFFSET, "wiped": 0}[how])
            memory.write(b"!")
    print(flush=True)
    while True:
        call_first(function)


def call_first(function):
    function()


def call_second(function):
    function()


def crowd():
    """On one CPU, with unequal priorities. Each line gets each thread's CPU time so far."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    def crunch(niceness):
        os.setpriority(os.PRIO_PROCESS, 0, niceness)
        hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
    threads = [threading.Thread(target=crunch, args=(niceness,), name=f"nice-{niceness}", daemon=True)
               for niceness in (0, 2, 5, 8)]
    for thread in threads:
        thread.start()
    ready()
    for _ in sys.stdin:
        print(*(f"{thread.name}={time.clock_gettime(time.pthread_getcpuclockid(thread.ident))}" for thread in threads),
              flush=True)


def in_python():
    for _ in range(100_000):
        pass


def in_library():
    hashlib.pbkdf2_hmac("sha256", b"", b"", 5000)


def mixture():
    threading.Thread(target=threading.Event().wait, name="idler", daemon=True).start()
    ready()
    while True:
        in_python()
        in_library()


def collect():
    junk = [[] for _ in range(500_000)]
    ready()
    while junk:
        gc.collect()


def descend(depth):
    return descend(depth - 1) if depth else burn(0.1)


def slow_at_times():
    """A sample of the deep stack takes much longer than one of the shallow."""
    sys.setrecursionlimit(1_000_000)
    ready()
    while True:
        burn(0.5)
        descend(400_000)


def new_code():
    ready()
    for number in range(sys.maxsize):
        exec(compile("for _ in range(3000): pass", f"generated_{number:0200}.py", "exec"))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
