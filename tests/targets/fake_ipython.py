"""Waits in a cell, with IPython's records as the two arguments spell them: its number, and its entry in linecache."""

import linecache
import os
import sys
import types

FILE = "/tmp/größe/ipykernel_1/2.py"
SOURCE = "os.write(1, b'\\n')\nos.read(0, 1)\n"


class Compiler:
    pass


class InteractiveShell:
    pass


module = sys.modules["IPython.core.interactiveshell"] = types.ModuleType("interactiveshell")
module.InteractiveShell = InteractiveShell
InteractiveShell._instance = shell = InteractiveShell()
shell.compile = Compiler()
shell.compile._filename_map = {None: 1, FILE: eval(sys.argv[1])}
linecache.cache[FILE] = eval(sys.argv[2], {"lines": SOURCE.splitlines(True)})
exec(compile(SOURCE, FILE, "exec"), {"os": os})
