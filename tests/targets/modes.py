"""One thread runs Python, one runs C without the GIL, and one waits."""
import threading

import native


def in_c():
    native.stay("ready", "spin", 0)


def waiting():
    threading.Event().wait()


def in_python():
    while True:
        pass


threading.Thread(target=waiting, name="waiter").start()
threading.Thread(target=in_c, name="cruncher").start()
in_python()
