"""shares.py query|handover|openmp [LIBRARY]: work whose shares a crowded machine tends to distort.

It greets with the name of one function. For each line of input it prints that function's share of the process's CPU
time since the last line.
"""
import contextlib
import ctypes
import os
import queue
import socket
import sys
import threading
import time

from truth import say

spent = 0.0


def compute(steps):
    return sum(step * step for step in range(steps))


def timed(function, *arguments):
    global spent
    start = time.thread_time()
    function(*arguments)
    spent += time.thread_time() - start


def round_trip(link):
    link.send(b"?")
    link.recv(1)


def query():
    ours, theirs = socket.socketpair()
    if not os.fork():
        ours.close()
        with contextlib.suppress(ConnectionError):
            while theirs.recv(1):
                theirs.send(b"!")
        os._exit(0)
    start_answering("round_trip", lambda: spent)
    while True:
        compute(8000)
        timed(round_trip, ours)


def light_stage():
    compute(2000)


def handover():
    there, back = queue.SimpleQueue(), queue.SimpleQueue()

    def help_out():
        while there.get():
            timed(light_stage)
            back.put(True)
    threading.Thread(target=help_out, daemon=True).start()
    start_answering("light_stage", lambda: spent)
    while True:
        compute(8000)
        there.put(True)
        back.get()


def openmp():
    library = ctypes.CDLL(sys.argv[2])
    start_answering("loop_body", lambda: ctypes.c_double.in_dll(library, "seconds_in_body").value)
    while True:
        library.parallel_loop()


def start_answering(function, read_part):
    def answer():
        part = whole = 0
        for _ in iter(sys.stdin.readline, ""):
            earlier_part, earlier_whole, part, whole = part, whole, read_part(), time.process_time()
            say(str((part - earlier_part) / (whole - earlier_whole)))
    threading.Thread(target=answer, daemon=True).start()
    say(function)


globals()[sys.argv[1]]()
