"""Hangs in the way that the first argument names. It greets with its threads' ids, and what else a test must know."""
import ctypes
import gc
import json
import os
import select
import socket
import subprocess
import sys
import threading
import time

SYS_GETTID = {"x86_64": 186, "aarch64": 178}[os.uname()[-1]]
LIBC = ctypes.CDLL(None)
without_gil = ctypes.CDLL(sys.argv[2])
with_gil = getattr(ctypes, "PyDLL", ctypes.CDLL)(sys.argv[2])
facts = {"main": os.getpid()}
go = threading.Event()


def start(name, *steps):
    """Returns once the thread has taken its first step. It takes the others after the greeting."""
    started = threading.Event()

    def work():
        facts[name] = LIBC.syscall(SYS_GETTID)
        steps[0]()
        started.set()
        go.wait()
        for step in steps[1:]:
            step()
    thread = threading.Thread(target=work, name=name)
    thread.daemon = True
    thread.start()
    started.wait()
    return thread


def nothing():
    pass


def ready():
    os.write(1, (json.dumps(facts) + "\n").encode())
    go.set()


def idle():
    ready()
    os.read(0, 1)


def gil_and_mutex(interval=None):
    if interval:
        sys.setswitchinterval(float(interval))
    start("worker", lambda: without_gil.lock(0), lambda: [time.sleep(0.001) for _ in iter(int, 1)])
    ready()
    with_gil.lock(0)


def two_mutexes(*kind):
    without_gil.set_kind(*map(int, kind or "000"))
    # With arguments on the stack, libffi's frame needs a register that /proc does not give.
    start("left", lambda: without_gil.lock(0), lambda: without_gil.lock(1, *range(8)))
    start("right", lambda: without_gil.lock(1), lambda: without_gil.lock(0))
    start("bystander", nothing, lambda: without_gil.lock(0))
    idle()


def timed_cycle():
    start("left", lambda: without_gil.lock(0), lambda: without_gil.lock(1))
    start("right", lambda: without_gil.lock(1), lambda: without_gil.lock_within_an_hour(0))
    idle()


def own_and_abandoned_mutex():
    start("own", lambda: without_gil.lock(0), lambda: without_gil.lock(0))
    start("ended", lambda: without_gil.lock(1))
    start("heir", nothing, lambda: without_gil.lock(1))
    idle()


def enter(lock):
    with lock:
        pass


def python_locks():
    first, second, plain = threading.RLock(), threading.RLock(), threading.Lock()
    left = start("left", first.acquire, lambda: enter(second))
    start("right", second.acquire, first.acquire)
    start("joiner", nothing, left.join)
    start("c_joiner", without_gil.start_sleeper, without_gil.join_sleeper)
    start("plain", plain.acquire, lambda: enter(plain))
    idle()


def join_at_exit():
    lock = threading.RLock()
    lock.acquire()
    threading.Thread(target=lock.acquire).start()
    ready()


def join_main():
    main = threading.current_thread()
    worker = start("worker", nothing, main.join)
    ready()
    worker.join()


def condition():
    guard, other = threading.Condition(), threading.RLock()

    def notify_and_block():
        guard.acquire()
        guard.notify()
        other.acquire()
    with other, guard:
        start("worker", nothing, notify_and_block)
        ready()
        guard.wait()


def contention():
    locks = threading.RLock(), threading.RLock()

    def take_turns():
        while True:
            for lock in locks:
                with lock:
                    sum(range(3000))
    for number in range(4):
        start("c%d" % number, nothing, without_gil.contend)
        start("py%d" % number, nothing, take_turns)
    idle()


def descriptors(directory):
    child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    listener = socket.create_server(("127.0.0.1", 0))
    client = socket.create_connection(listener.getsockname(), timeout=3600)
    served = listener.accept()[0]
    unix_listener, unix_client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    unix_listener.bind(directory + "/socket")
    unix_listener.listen()
    unix_client.connect(directory + "/socket")
    unix_served = unix_listener.accept()[0]
    os.mkfifo(directory + "/fifo")
    fifo = os.open(directory + "/fifo", os.O_RDWR)
    epoll = select.epoll()
    epoll.register(served, select.EPOLLIN)
    epoll.register(unix_served, select.EPOLLIN)
    facts.update(child=child.pid, pipe_fd=child.stdout.fileno(), server_port=listener.getsockname()[1],
                 client_port=client.getsockname()[1], watched=[served.fileno(), unix_served.fileno()])
    for name, wait in dict(pipe=child.stdout.read, accept=listener.accept, tcp=lambda: client.recv(1),
                           unix=lambda: unix_client.recv(1), fifo=lambda: os.read(fifo, 1), epoll=epoll.poll,
                           select=lambda: select.select([served], [], [unix_served]), wait=child.wait).items():
        start(name, nothing, wait)
    idle()


def collection():
    class Garbage(object):
        def __del__(self):
            idle()
    garbage = Garbage()
    garbage.itself = garbage
    del garbage
    gc.collect()


def crowd():
    pairs = [socket.socketpair() for _ in range(250)]
    for number, pair in enumerate(pairs):
        start("idle-%d" % number, nothing, threading.Event().wait)
        start("reader-%d" % number, nothing, lambda end=pair[0]: end.recv(1))
    ready()
    while True:
        pass


globals()[sys.argv[1]](*sys.argv[3:])
