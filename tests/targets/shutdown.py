"""Hangs while the interpreter shuts down, with a daemon thread still inside a Python function."""
import ctypes
import threading

import native


class Stubborn:
    def __del__(self, pause=ctypes.CDLL(None).pause):
        pause()


threading.Thread(target=native.stay, args=("ready", "poll", 0), daemon=True).start()
input()
last = Stubborn()
