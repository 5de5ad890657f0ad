"""Collects garbage, or keeps threads waiting for the GIL."""

import functools
import gc
import os
import sys
import threading
import time
import weakref

how = sys.argv[1]
has_collected = threading.Event()
DEPTHS = 8


def start(function):
    thread = threading.Thread(target=function)
    thread.daemon = True
    thread.start()


def announce():
    os.write(1, b"\n")


def spin(turns):
    for _ in range(turns):
        pass


class Cycle(object):
    def __init__(self):
        self.me = self


def callback(reference):
    spin(100000)


def allocate():
    return [[] for _ in range(20000)]


def collect_with_callback():
    reference = weakref.ref(Cycle(), callback)
    gc.collect()
    return reference


def outside_collections():
    spin(100000)


def collect_and_sleep():
    reference = weakref.ref(Cycle(), lambda reference: (announce(), time.sleep(1000)))
    gc.collect()
    return reference


class SleepsInC(Cycle):
    __del__ = staticmethod(functools.partial(time.sleep, 1000))


def collect_once_the_main_thread_has():
    has_collected.wait()
    collect_and_sleep()


def call_through_c(depth, function):
    return sorted([depth - 1], key=lambda left: call_through_c(left, function)) if depth else function()


def bystander():
    while True:
        outside_collections()


def wait_for_lock_and_then_gil():
    lock.acquire()
    time.sleep(1000)


def sleep():
    time.sleep(1000)


if how == "collections":
    gc.set_threshold(100)
    announce()
    while True:
        gc.enable()
        allocate()
        gc.disable()
        collect_with_callback()
        outside_collections()
elif how == "sleeping finalizer":
    gc.disable()
    gc.collect()  # leaves its return addresses on this thread's stack
    start(collect_and_sleep)
    bystander()
elif how == "finalizer in C":
    gc.disable()
    SleepsInC()
    announce()
    gc.collect()
elif how == "leftovers":
    gc.disable()
    start(collect_once_the_main_thread_has)
    for depth in range(DEPTHS):
        call_through_c(depth, gc.collect)
    has_collected.set()
    while True:
        for depth in range(DEPTHS):
            call_through_c(depth, outside_collections)
elif how == "lock and GIL":
    import ctypes

    keeping_gil = ctypes.PyDLL(None)
    lock = threading.Lock()
    lock.acquire()
    start(wait_for_lock_and_then_gil)
    for _ in range(40):
        start(sleep)
    # The thread that waits for the GIL then never wakes to ask for it.
    if hasattr(sys, "setswitchinterval"):
        sys.setswitchinterval(1000)
    announce()
    os.read(0, 1)
    lock.release()
    keeping_gil.write(1, b"\n", 1)
    keeping_gil.pause()
elif how == "rivals":
    start(bystander)
    announce()
    bystander()
