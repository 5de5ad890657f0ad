"""One rank of a job. It does what its first argument names, and what each line of its input names after that."""

import ctypes
import multiprocessing
import os
import sys
import threading
import time


def announce():
    os.write(1, b"%d\n" % os.getpid())


def barrier():
    announce()
    return sys.stdin.readline().strip()


def work(requests, batches):
    while True:
        batches.put(open(requests.get()).read())  # opens


def load():
    requests, batches = multiprocessing.Queue(), multiprocessing.Queue()
    for _ in range(3):
        multiprocessing.Process(target=work, args=(requests, batches), daemon=True).start()
    requests.put(sys.argv[2])
    announce()
    batches.get(timeout=3600)


def is_done(turns):
    return os.path.exists("/nowhere") or turns < 0


def spin():
    announce()
    turns = 0
    while not is_done(turns):
        turns += sum(range(20))
        time.monotonic()


def spin_elsewhere():
    announce()
    while True:
        pass


def spin_natively():
    announce()
    ctypes.CDLL(sys.argv[2]).wait_for_peers()


def write_checkpoint(lock):
    announce()
    with lock:
        with lock:  # locks again
            pass


def deadlock_in_thread():
    threading.Thread(target=write_checkpoint, args=[threading.Lock()], name="saver").start()
    sys.stdin.readline()
    return "barrier"


def train(what):
    step = 40
    while True:
        if what == "barrier":
            what = barrier()  # waits
            step += 1
        else:
            what = globals()[what]()  # strays


train(sys.argv[1])
