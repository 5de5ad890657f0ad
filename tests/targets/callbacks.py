"""A C thread that gets a new thread state for each call, while Python threads come and go."""
import threading

import native
from truth import say


def called_from_c():
    native.watch_clock(200000, 0)


def short_lived():
    native.watch_clock(200000, 0)


native.start_thread(called_from_c)
say("ready")
while True:
    thread = threading.Thread(target=short_lived)
    thread.start()
    thread.join()
