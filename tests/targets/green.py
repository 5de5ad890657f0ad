"""A busy greenlet under gevent. With the argument "yields" it takes turns with the hub, and threads are green.
A second argument says how much it does in each turn."""
import sys

if sys.argv[1] == "yields":
    import gevent.monkey
    gevent.monkey.patch_all()
import threading

import gevent

import native

STEPS = int(sys.argv[2]) if sys.argv[2:] else 2000


def work():
    sys.stdout.write("ready\n")
    sys.stdout.flush()
    while True:
        native.call(sum, range(STEPS))
        if sys.argv[1] == "yields":
            gevent.sleep(0)


if sys.argv[1] == "yields":
    threading.Thread(target=threading.Event().wait, name="green-worker").start()
gevent.spawn(work).join()
