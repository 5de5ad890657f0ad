"""crowd.py COUNT: sleeping threads. The line "blink" has the next one run for a moment. Any other line has one spin;
the next lets it sleep somewhere else."""
import queue
import sys
import threading
import time

BLINK_SECONDS = 0.002
orders = queue.SimpleQueue()
is_wanted = False


def blink():
    end = time.thread_time() + BLINK_SECONDS
    while time.thread_time() < end:
        pass


def spin():
    while is_wanted:
        pass


def sleep_afterwards():
    threading.Event().wait()


def serve():
    for order in iter(orders.get, None):
        order()
        if order is spin:
            sleep_afterwards()


for _ in range(int(sys.argv[1])):
    threading.Thread(target=serve, daemon=True).start()
print("ready", flush=True)
for line in sys.stdin:
    if line == "blink\n":
        orders.put(blink)
    else:
        is_wanted = not is_wanted
        if is_wanted:
            orders.put(spin)
    print("done", flush=True)
