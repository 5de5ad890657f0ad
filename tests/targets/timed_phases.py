"""Goes through phases, and then prints when each began and ended by the wall clock, and how long it was on a CPU.

With `wait`, it first waits for a line, and stays until it gets another. With `child`, it has only one phase.
"""
import json
import os
import socket
import subprocess
import sys
import threading
import time

from truth import say

SECONDS = 0.2
BLOCK_SIZE = 64 << 20
phases = {}


def timed(phase, *arguments):
    start, cpu_start = time.time(), time.thread_time()
    result = phase(*arguments)
    phases[phase.__name__] = {"start": start, "end": time.time(), "cpu": time.thread_time() - cpu_start,
                              "pid": os.getpid(), "tid": threading.get_native_id()}
    return result


def spin():
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        for _ in range(10000):
            pass


def compute():
    spin()


def compute_again():
    spin()


def compute_in_thread():
    spin()


def compute_in_child():
    spin()


def nap():
    time.sleep(SECONDS)


def nap_with_block():
    time.sleep(SECONDS)


def nap_without_block():
    time.sleep(SECONDS)


def await_reply(connection):
    try:
        connection.recv(1)
    except socket.timeout:
        pass


def allocate():
    return b"x" * BLOCK_SIZE


def release(blocks):
    blocks.clear()


def main():
    timed(compute)
    timed(nap)
    timed(compute_again)
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname(), SECONDS) as connection:
            timed(await_reply, connection)
        phases["await_reply"]["port"] = server.getsockname()[1]
    thread = threading.Thread(target=timed, args=[compute_in_thread], name="latecomer")
    thread.start()
    thread.join()
    blocks = [timed(allocate)]
    timed(nap_with_block)
    timed(release, blocks)
    timed(nap_without_block)
    phases.update(json.loads(subprocess.check_output([sys.executable, "-S", __file__, "child"])))


if "wait" in sys.argv:
    say("ready")
    input()
if "child" in sys.argv:
    timed(compute_in_child)
else:
    main()
say(json.dumps(phases))
if "wait" in sys.argv:
    input()
