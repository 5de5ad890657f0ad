"""Usage: faults.py HOW [FILE]. Each has a fault for the report to name, and is ready when it prints."""

import asyncio
import concurrent.futures
import gc
import os
import queue
import socket
import sqlite3
import subprocess
import sys
import threading
import time

longest = {}
last_callback = ["start", 0]


def start(function, *arguments, name=None):
    thread = threading.Thread(target=function, args=arguments, name=name or function.__name__, daemon=True)
    thread.start()
    return thread


def note(what, since):
    longest[what] = max(longest.get(what, 0), time.monotonic() - since)


def tell_longest():
    """Answers a line such as "stall" with the longest one so far, in milliseconds."""
    print(flush=True)
    for line in sys.stdin:
        print(1000 * longest.get(line.strip(), 0), flush=True)


def crunch():
    while True:
        pass


def saturated():
    for number in range(4):
        start(crunch, name=f"cruncher-{number}")
    tell_longest()


def alone():
    start(crunch)
    tell_longest()


def take_lock(lock):
    lock.acquire()


def ask_server(connection):
    connection.recv(1)


def read_request(connection):
    connection.recv(1)


def read_pipe(descriptor):
    os.read(descriptor, 1)


def run_child():
    subprocess.run([sys.executable, "-c", "import select; select.select([0], [], [])"], stdin=os.pipe()[0])


def borrow_connection(pool):
    pool.get()


def handle(function, *arguments):
    function(*arguments)


def consume(jobs):
    jobs.get()


def heartbeat():
    while True:
        time.sleep(1000)


def accept(listener):
    listener.accept()


def supervise(thread):
    thread.join()


def waits():
    """Prints the ports of a server that it asks, and of its own."""
    lock = threading.Lock()
    lock.acquire()
    server, own = socket.create_server(("127.0.0.1", 0)), socket.create_server(("127.0.0.1", 0))
    client = socket.create_connection(own.getsockname())
    for job in [(take_lock, lock), (ask_server, socket.create_connection(server.getsockname())),
                (read_request, own.accept()[0]), (read_pipe, os.pipe()[0]), (run_child,)]:
        start(handle, *job)
    concurrent.futures.ThreadPoolExecutor(1).submit(borrow_connection, queue.Queue())
    pool = concurrent.futures.ThreadPoolExecutor(2)
    barrier = threading.Barrier(2)
    list(pool.map(lambda _: barrier.wait(), range(2)))
    start(consume, queue.Queue())
    start(heartbeat)
    acceptor = start(accept, own)
    print(server.getsockname()[1], client.getpeername()[1], flush=True)
    supervise(acceptor)


def changing():
    """Beside many tasks, each line that it reads makes three more threads wait."""
    async def park():
        await asyncio.sleep(1000)

    async def queue_up(gate):
        async with gate:
            pass

    async def many():
        gate = asyncio.Lock()
        await gate.acquire()
        tasks = [asyncio.create_task(each) for each in [queue_up(gate), *(park() for _ in range(500))]]
        await asyncio.sleep(0)
        print(flush=True)
        await asyncio.wait(tasks)
    lock = threading.Lock()
    lock.acquire()
    start(asyncio.run, many())
    for _ in sys.stdin:
        for _ in range(3):
            start(take_lock, lock)
        print(flush=True)


def write(path):
    sqlite3.connect(path, timeout=1000).execute("begin immediate")


def run_with_timeout():
    subprocess.run([sys.executable, "-c", "import select; select.select([0], [], [])"], stdin=os.pipe()[0],
                   timeout=1000)


def share_one_connection(pool):
    while True:
        pool.get()
        time.sleep(0.01)
        pool.put(None)
        time.sleep(0.001)


def flush_often(is_over):
    while not is_over.wait(0.1):
        pass


def lookalikes():
    holder = sqlite3.connect(sys.argv[2])
    holder.execute("begin immediate")
    start(write, sys.argv[2])
    start(run_with_timeout)
    start(handle, consume, queue.Queue())
    start(handle, flush_often, threading.Event())
    pool = queue.Queue()
    pool.put(None)
    for _ in range(8):
        start(share_one_connection, pool)
    print(flush=True)
    threading.Event().wait()


def collect_again_and_again():
    while True:
        since = time.monotonic()
        gc.collect()  # line: collect
        note("collection", since)


def collections():
    gc.disable()
    heap = [[number] for number in range(300_000)]
    start(collect_again_and_again)
    tell_longest()
    return heap


def begin_callback(what):
    """The last callback has lasted at most until now."""
    note(*last_callback)
    last_callback[:] = what, time.monotonic()


async def take_turns():
    while True:
        begin_callback("turn")
        sum(range(20_000))
        await asyncio.sleep(0)


async def block():
    while True:
        await asyncio.sleep(0.25)
        begin_callback("stall")
        time.sleep(0.15)  # line: block


def stalls():
    async def both():
        await asyncio.gather(take_turns(), block())
    start(asyncio.run, both())
    tell_longest()


globals()[sys.argv[1]]()
