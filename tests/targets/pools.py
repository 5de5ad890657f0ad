"""Gives work to native pools. The arguments are a scene or a package, and what that takes.

Each line on stdin is answered with the CPU time that other threads have spent during each function so far.
"""
import collections
import ctypes
import json
import os
import shutil
import socket
import sys
import threading
import time

STEPS = 400_000  # a millisecond or so
spent = collections.Counter()


def repeat(*functions):
    while True:
        for function in functions:
            before = time.process_time() - time.thread_time()
            function()
            spent[function.__name__] += time.process_time() - time.thread_time() - before


def in_thread(*functions):
    threading.Thread(target=repeat, args=functions, daemon=True).start()


def load(path):
    library = ctypes.CDLL(path)

    def bind(name, steps):
        return lambda: getattr(library, name)(ctypes.c_long(steps))
    return library, bind


def pair(call, small, large):
    """Two functions that differ only in how much work they ask for."""
    def first():
        call(small)

    def second():
        call(large)
    return first, second


def jobs(path, kind, steps=STEPS):
    _, bind = load(path)
    return pair(lambda job: job(), bind(f"{kind}_first", int(steps)), bind(f"{kind}_second", 3 * int(steps)))


def lopsided(path):
    _, bind = load(path)
    return pair(lambda job: job(), bind("openmp_lopsided", STEPS), bind("serial", STEPS))


def rivals(path):
    first, second = jobs(path, "handed", 10 * STEPS)
    in_thread(second)
    return [first]


def twins(path, count=2):
    first, _ = jobs(path, "handed", 10 * STEPS)
    for _ in range(int(count)):
        in_thread(first)
    return [lambda: time.sleep(0.05)]


def requests(path):
    """Each call of the second function has a thread of its own."""
    first, second = jobs(path, "handed")
    in_thread(first)

    def serve():
        thread = threading.Thread(target=second)
        thread.start()
        thread.join()
    return [serve]


def other_team(path, copy):
    shutil.copy(path, copy)
    ctypes.CDLL(copy).start_background_team()
    return jobs(path, "openmp")


def nested(path, copy):
    shutil.copy(path, copy)
    lender = ctypes.CDLL(copy)
    load(path)[0].borrow(lender.lend_thread, lender.lend_loop)
    return jobs(path, "handed")


def bystanders(path):
    load(path)[0].start_idler()
    in_thread(lambda: time.sleep(0.003))
    in_thread(lambda pair=socket.socketpair(): pair[0].recv(1))
    in_thread(threading.Event().wait)
    return jobs(path, "handed")


def background(path):
    library, bind = load(path)
    library.start_background()
    return bind("serial", 5 * STEPS), lambda: time.sleep(0.005)


def background_and_gil(path):
    library, _ = load(path)
    library.start_background()
    in_thread(lambda: library.enter_and_leave(ctypes.pythonapi.PyGILState_Ensure, ctypes.pythonapi.PyGILState_Release))
    return [lambda: sum(range(STEPS))]


def forked(path):
    """The child does the work, and ends with its parent."""
    parent = os.getpid()
    if os.fork():
        return [lambda: time.sleep(0.05)]
    repeat(*jobs(path, "handed"), lambda: os.getppid() == parent or os._exit(0))


def openblas():
    import numpy
    return pair(lambda matrix: matrix @ matrix, numpy.random.rand(300, 300), numpy.random.rand(430, 430))


def openblas_then_serial():
    """OpenBLAS multiplies small matrices in the caller's thread, while its workers spin."""
    import numpy
    return pair(lambda matrix: matrix @ matrix, numpy.random.rand(300, 300), numpy.random.rand(1000, 32, 32))


def polars():
    import polars

    def frame(rows):
        return polars.select(key=polars.int_range(rows).hash())
    return pair(lambda table: table.sort("key"), frame(100_000), frame(300_000))


def arrow():
    import numpy
    import pyarrow

    def table(rows):
        return pyarrow.table({"key": numpy.random.randint(0, 50_000, rows), "value": numpy.random.rand(rows)})
    return pair(lambda table: table.group_by("key").aggregate([("value", "sum")]), table(300_000), table(1_000_000))


def duckdb():
    import duckdb
    connection = duckdb.connect()
    for name, rows in ("small", 1_000_000), ("large", 3_000_000):
        connection.execute(f"create table {name} as select hash(range) as key from range({rows})")
    return pair(lambda name: connection.execute(f"select sum(sin(key % 99)) from {name}").fetchall(), "small", "large")


def torch():
    import torch
    torch.set_num_threads(2)
    return pair(lambda matrix: (matrix @ matrix).tanh(), torch.rand(400, 400), torch.rand(580, 580))


def sklearn():
    import numpy
    from sklearn.cluster import KMeans
    model = KMeans(32, init="random", n_init=1, max_iter=20, tol=0)
    return pair(model.fit, numpy.random.rand(10_000, 16), numpy.random.rand(30_000, 16))


def jax():
    import jax
    step = jax.jit(lambda matrix: jax.numpy.tanh(matrix @ matrix))
    ones = jax.numpy.ones
    return pair(lambda matrix: step(matrix).block_until_ready(), ones((400, 400)), ones((580, 580)))


def answer():
    for _ in sys.stdin:
        print(json.dumps(spent), flush=True)


def main():
    functions = globals()[sys.argv[1]](*sys.argv[2:])
    for function in functions:
        function()
    threading.Thread(target=answer, daemon=True).start()
    print("ready", flush=True)
    repeat(*functions)


main()
