"""Processes that wait for each other, or only seem to. The first argument names a function here. Each prints the ids
that its test needs, and all its descendants end with it."""
import concurrent.futures
import ctypes
import fcntl
import json
import multiprocessing.connection
import os
import signal
import subprocess
import sys
import threading
import time

PR_SET_PDEATHSIG, PR_SET_PTRACER = 1, 0x59616D61
MUCH = b"x" * 1000000
LIBC = ctypes.CDLL(None)
forking = multiprocessing.get_context("fork")


def adopt():
    LIBC.prctl(PR_SET_PDEATHSIG, ctypes.c_long(signal.SIGKILL))
    LIBC.prctl(PR_SET_PTRACER, ctypes.c_long(-1))


def greet(**facts):
    print(json.dumps(facts), flush=True)


def in_thread(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def in_child(function, *arguments):
    child = forking.Process(target=function, args=arguments)
    child.start()
    return child


def flooding_child():
    return subprocess.Popen(["head", "-c", "1000000", "/dev/zero"], stdout=subprocess.PIPE, preexec_fn=adopt)


def queue(producers="1"):
    results = forking.Queue()
    children = [in_child(results.put, MUCH) for _ in range(int(producers))]
    in_thread(threading.Event().wait)  # as idle as the threads of a BLAS
    greet(child=children[0].pid)
    children[0].join()


def fork_server():
    serving = multiprocessing.get_context("forkserver")
    _ours, theirs = serving.Pipe()  # a Queue's semaphores would be left in /dev/shm
    child = serving.Process(target=theirs.send_bytes, args=(MUCH,))
    child.start()
    greet(child=child.pid)
    child.join()


def unread_output():
    child = flooding_child()
    greet(child=child.pid)
    child.wait()


def any_child():
    child = flooding_child()
    greet(child=child.pid)
    os.wait()


def duplex_pipe():
    _ours, theirs = forking.Pipe()
    child = in_child(theirs.send_bytes, MUCH)
    greet(child=child.pid)
    child.join()


def polled_output(*timeout):
    """The child waits for input that the parent has not flushed."""
    child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, preexec_fn=adopt)
    child.stdin.write(b"question\n")
    greet(child=child.pid)
    multiprocessing.connection.wait([child.stdout], *map(float, timeout))


def crossed_locks():
    both_hold_one = forking.Barrier(2)

    def take(first, second):
        with open(first, "w") as held, open(second, "w") as wanted:
            fcntl.flock(held, fcntl.LOCK_EX)
            both_hold_one.wait()
            fcntl.flock(wanted, fcntl.LOCK_EX)
    greet(child=in_child(take, "b", "a").pid)
    take("a", "b")


def shared_lock():
    """One of the lock's two holders could go on, but the child needs both to."""
    def read(ready):
        with open("a") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            ready.set()
            time.sleep(3600)

    def write():
        held.close()
        fcntl.flock(open("a"), fcntl.LOCK_EX)
    open("a", "w").close()
    ready = forking.Event()
    in_child(read, ready)
    ready.wait()
    held = open("a")
    fcntl.flock(held, fcntl.LOCK_SH)
    child = in_child(write)
    greet(child=child.pid)
    child.join()


def lock_and_child():
    """Popen.wait has a line that releases a lock of its own."""
    def wait():
        with lock:
            holds.set()
            child.wait()
    child, lock, holds = flooding_child(), threading.Lock(), threading.Event()
    waiter = in_thread(wait)
    holds.wait()
    greet(child=child.pid, waiter=waiter.native_id)
    with lock:
        child.stdout.read()


def careless_supervisor():
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    unread_output()


def supervisor():
    ours, theirs = forking.Pipe()
    child = in_child(theirs.recv)
    signal.signal(signal.SIGHUP, lambda *_: ours.send("reload"))
    greet(child=child.pid)
    child.join()


def late_reader():
    in_thread(time.sleep, 3600)
    unread_output()


def alarm():
    signal.signal(signal.SIGALRM, lambda *_: sys.exit())
    signal.alarm(3600)
    unread_output()


def third_holder():
    child = flooding_child()
    greet(child=child.pid, third=in_child(time.sleep, 3600).pid)
    child.wait()


def idle_pools():
    """With one worker, no semaphore is waited for, and each side reads a pipe that only the other writes to."""
    pool = forking.Pool(1)
    executor = concurrent.futures.ProcessPoolExecutor(1, forking)
    greet(child=pool.apply(os.getpid), other=executor.submit(os.getpid).result())
    threading.Event().wait()


def idle_worker():
    child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, preexec_fn=adopt)
    in_thread(child.stdout.read)
    greet(child=child.pid)
    in_thread(threading.Event().wait).join()


def ping_pong():
    """Each side is often met waiting for the other."""
    child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, preexec_fn=adopt)
    greet(child=child.pid)
    while True:
        child.stdin.write(b"?")
        child.stdout.read(1)


if __name__ == "__main__":
    os.register_at_fork(after_in_child=adopt)
    os.chdir(sys.argv[2])
    globals()[sys.argv[1]](*sys.argv[3:])
