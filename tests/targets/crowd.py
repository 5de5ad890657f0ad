"""A hundred sleeping threads. A line of input has one of them spin; the next lets it sleep somewhere else."""
import queue
import sys
import threading

orders = queue.SimpleQueue()
is_wanted = False


def spin():
    while is_wanted:
        pass


def sleep_afterwards():
    threading.Event().wait()


def serve():
    orders.get()
    spin()
    sleep_afterwards()


for _ in range(100):
    threading.Thread(target=serve, daemon=True).start()
print("ready", flush=True)
for _ in sys.stdin:
    is_wanted = not is_wanted
    if is_wanted:
        orders.put(None)
    print("done", flush=True)
