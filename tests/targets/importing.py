"""Imports modules that it writes into a directory. The innermost of them waits or spins."""

import importlib
import os
import sys

how, directory = sys.argv[1:]
sys.path.insert(0, directory)


def write(path, text):
    path = os.path.join(directory, path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


WAIT = "import os; os.write(1, b'\\n'); os.read(0, 1)\n"

if how == "nested":
    write("outer/__init__.py", "from . import middle\n")
    write("outer/middle.py", "import importlib; importlib.import_module('.blätter', 'inner')\n")
    write("inner/__init__.py", "")
    write("inner/blätter.py", WAIT)
    importlib.import_module("outer.never_reached")
elif how == "reload":
    write("again.py", "if 'seen' in globals(): " + WAIT + "seen = True\n")
    importlib.reload(importlib.import_module("again"))
elif how == "rival":
    import threading

    write("slow.py", "import __main__; __main__.began.set(); __main__.threading.Event().wait()\n")
    began = threading.Event()
    threading.Thread(target=__import__, args=["slow"], daemon=True).start()
    began.wait()
    print(flush=True)
    __import__("slow")
elif how == "turns":
    # Each name is a new string, so that the next one often has its address.
    for number in range(4):
        write(f"turn{number}.py", f"import part{number}\nfor _ in range(3000): pass\n")
        write(f"part{number}.py", "for _ in range(3000): pass\n")
    print(flush=True)
    while True:
        for number in range(4):
            __import__(f"turn{number}")
            del sys.modules[f"turn{number}"], sys.modules[f"part{number}"]
