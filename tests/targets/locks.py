"""Threads that wait for Python's locks, in the way that the first argument names. A thread's name tells its part."""
import contextlib
import io
import itertools
import multiprocessing
import os
import signal
import sys
import threading
import time
import types

try:
    import queue
    from _imp import acquire_lock as take_import_lock
except ImportError:
    import Queue as queue
    from imp import acquire_lock as take_import_lock

started = threading.Semaphore(0)
never = threading.Event()
global_lock = threading.Lock()


def start(name, function, *arguments):
    thread = threading.Thread(target=function, args=arguments, name=name)
    thread.daemon = True
    thread.start()
    return thread


def start_and_wait(name, function, *arguments):
    """Until the thread calls arrive()."""
    thread = start(name, function, *arguments)
    started.acquire()
    return thread


def arrive():
    started.release()


def park():
    arrive()
    never.wait()


def taken(lock):
    lock.acquire()
    return lock


def enter(lock):
    with lock:
        pass


def hold(lock, then=park, *arguments):
    with lock:
        then(*arguments)


def idle():
    os.write(1, b"ready\n")
    os.read(0, 1)


class Account:
    shared = taken(threading.Lock())

    def __init__(self):
        self.lock = taken(threading.Lock())
        self.slotted = Slotted()

    def own(self):
        with self.lock:
            pass

    def of_class(self):
        self.shared.acquire()

    def nested(self):
        with self.slotted.guard:
            pass


class Slotted(object):
    __slots__ = ["guard"]

    def __init__(self):
        self.guard = taken(threading.Lock())


class Clogged(io.RawIOBase):
    def writable(self):
        return True

    def write(self, data):
        park()


def write(log):
    log.write(u"x")
    log.flush()


def print_to_stderr():
    getattr(sys, "stderr").flush()


def start_names():
    def by_global():
        with global_lock:
            pass

    def by_cell():
        captured.acquire()

    def by_item(forks):
        with forks[1]:
            pass

    def by_nothing(table):
        with table["secret"]:
            pass

    def in_condition(changed):
        with changed:
            changed.wait()

    captured = taken(threading.Lock())
    global_lock.acquire()
    start("local", enter, taken(threading.Lock()))
    start("global", by_global)
    start("cell", by_cell)
    start("attribute", Account().own)
    start("class", Account().of_class)
    start("slot", Account().nested)
    start("item", by_item, [None, taken(threading.Lock())])
    start("nameless", by_nothing, {"secret": taken(threading.Lock())})
    start("rlock", enter, taken(threading.RLock()))
    start("event", lambda done: done.wait(), threading.Event())
    start("condition", in_condition, threading.Condition())
    start("queue", lambda jobs: jobs.get(), queue.Queue())
    start("semaphore", enter, threading.Semaphore(0))
    jammed = queue.Queue()
    start_and_wait("jammer", hold, jammed.mutex)
    start("jammed", lambda jobs: jobs.put(1), jammed)
    if sys.version_info >= (3, 7):
        from concurrent.futures import Future
        start("future", lambda answer: answer.result(), Future())
        start("barrier", lambda line: line.wait(), threading.Barrier(2))
        start("simple", lambda jobs: jobs.get(), queue.SimpleQueue())


def start_multiprocessing():
    # The other ways start a process that tracks the semaphores.
    context = multiprocessing.get_context("fork") if sys.version_info >= (3,) else multiprocessing
    held, full = context.Lock(), context.Queue(1)
    full._sem.acquire()
    start_and_wait("mp-holder", hold, held)
    start("mp-with", enter, held)
    start("mp-lock", lambda lock: lock.acquire(), taken(context.Lock()))
    start("mp-rlock", enter, taken(context.RLock()))
    start("mp-semaphore", enter, context.Semaphore(0))
    start("mp-event", lambda done: done.wait(), context.Event())
    start("mp-queue", lambda jobs: jobs.put(1), full)


def start_holders():
    @contextlib.contextmanager
    def locked(lock):
        with lock:
            yield

    @contextlib.contextmanager
    def unlocked(lock):
        lock.release()
        yield

    def in_loop_and_handler(lock):
        for _ in range(1):
            with lock:
                try:
                    raise ValueError
                except ValueError:
                    park()

    def releases_later(lock):
        with lock:
            park()
            started.release()

    def has_left(lock):
        with lock:
            pass
        park()

    def releases(lock):
        with lock:
            lock.release()
            park()

    def waits(lock):
        changed = threading.Condition(lock)
        with changed:
            arrive()
            changed.wait()

    for name, function in [("outer", hold), ("handler", in_loop_and_handler), ("later", releases_later),
                           ("condition", lambda lock: hold(threading.Condition(lock))),
                           ("generator", lambda lock: hold(locked(lock)))]:
        lock = threading.Lock()
        start_and_wait("holds-" + name, function, lock)
        start("wants-" + name, enter, lock)
    for name, function in [("left", has_left), ("released", releases), ("waiting", waits),
                           ("unlocked", lambda lock: hold(lock, hold, unlocked(lock)))]:
        lock = threading.Lock()
        start_and_wait("gave-" + name, function, lock)
        start("misses-" + name, enter, taken(lock))


def start_cycles():
    def cross(first, second, go):
        with first:
            arrive()
            go.wait()
            with second:
                pass

    def reenters(lock):
        with lock:
            with lock:
                pass

    def joins(lock):
        with lock:
            start("joined", enter, lock).join()

    go = threading.Event()
    a, b, c, d = threading.Lock(), threading.Lock(), threading.Lock(), threading.RLock()
    for name, first, second in ("left", a, b), ("right", b, a), ("plain", c, d), ("recursive", d, c):
        start_and_wait(name, cross, first, second, go)
    start("twice", reenters, threading.Lock())
    start("joiner", joins, threading.Lock())
    start("bystander", enter, a)
    go.set()


def start_files_and_imports(directory):
    def import_it():
        import parking  # noqa: F401

    log, sys.stderr = io.TextIOWrapper(io.BufferedWriter(Clogged())), io.TextIOWrapper(io.BufferedWriter(Clogged()))
    start_and_wait("writer", write, log)
    start("file", lambda log: log.flush(), log)
    start_and_wait("complainer", write, sys.stderr)
    start("stderr", print_to_stderr)
    with open(os.path.join(directory, "parking.py"), "w") as module:
        module.write("import __main__\n__main__.park()\n")
    sys.path.insert(0, directory)
    start_and_wait("importer", import_it)
    start("module", import_it)


def everything(directory):
    start_names()
    start_multiprocessing()
    start_holders()
    start_cycles()
    start_files_and_imports(directory)
    idle()


def import_lock():
    take_import_lock()
    importer = start("importer", take_import_lock)
    os.write(1, b"ready\n")
    importer.join()


def lone(what):
    """Greets with the id of a child that has one thread, whose lock another thread of the parent holds."""
    lock = {"Lock": threading.Lock, "RLock": threading.RLock, "Event": threading.Event,
            "multiprocessing.Lock": multiprocessing.Lock}[what]()
    if what != "Event":
        start_and_wait("holder", hold, lock)
    child = os.fork()
    if not child:
        lock.wait() if what == "Event" else enter(lock)
    os.write(1, ("%d\n" % child).encode())
    os.read(0, 1)
    os.kill(child, signal.SIGKILL)
    os.wait()


def twice(timeout, *handled):
    for name in handled:
        signal.signal(getattr(signal, name), lambda *_: global_lock.release())
    global_lock.acquire()
    os.write(1, b"ready\n")
    global_lock.acquire(True, int(timeout))


def pools(count):
    def serve(jobs):
        jobs.get()

    jobs = queue.Queue()
    for number in range(int(count)):
        start("pool-%d" % number, serve, jobs)
        start("own-%d" % number, lambda done: done.wait(), threading.Event())
        start("nameless-%d" % number, threading.Event().wait)
    idle()


def contention(pause):
    """Locks are always taken in the same order, by threads that now and then pause inside them."""
    def transfer(first, second, seconds):
        with first.lock:
            with second.lock:
                time.sleep(seconds)

    def trade(seed):
        for turn in itertools.count(seed):
            low = turn % (len(accounts) - 1)
            transfer(accounts[low], accounts[low + 1], 0 if turn % 50 else float(pause))

    def relay():
        for turn in itertools.count():
            jobs.put(jobs.get())
            if not turn % 50:
                time.sleep(float(pause))

    accounts = [types.ModuleType("account") for _ in range(3)]
    for account in accounts:
        account.lock = threading.Lock()
    jobs = queue.Queue()
    jobs.put(1)
    for number in range(6):
        start("trader", trade, number)
    for _ in range(2):
        start("relay", relay)
    idle()


def spinning_holder():
    def spin(lock):
        with lock:
            arrive()
            while True:
                sum(range(10))

    lock = threading.Lock()
    start_and_wait("holder", spin, lock)
    start("waiter", enter, lock)
    idle()


globals()[sys.argv[1]](*sys.argv[2:])
