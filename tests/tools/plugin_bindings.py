"""For GDB, with the plugin loaded: prints as JSON all that the plugin assumes of mixedframes.h.

Each type is given as a regular expression for the C types that it can stand for, spelled as tests/header.py does.
"""

import ctypes
import json
import re
import sys

from mixedframes_gdb import library

STRUCTS = {"Host": "mf_host", "Registers": "mf_host_registers", "HostFrame": "mf_host_frame",
           "HostStack": "mf_host_stack", "HostThread": "mf_host_thread", "Frame": "mf_frame", "Variable": "mf_variable",
           "Task": "mf_task_stack", "Wait": "mf_wait", "Thread": "mf_thread", "Deadlock": "mf_deadlock",
           "CycleMember": "mf_cycle_member", "ProbableDeadlock": "mf_probable_deadlock",
           "Sample": "mf_sample", "Source": "mf_source", "Readable": "mf_readable", "Stop": "mf_control_stop",
           "Breakpoint": "mf_breakpoint", "Trap": "mf_trap", "Place": "mf_place", "RuntimeInfo": "mf_runtime_info"}
SCALARS = {None: "void", ctypes.c_bool: "bool", ctypes.c_int: r"(int|enum \w+)", ctypes.c_uint: "unsigned int",
           ctypes.c_long: "long", ctypes.c_ulong: "unsigned long", ctypes.c_char_p: r"char \*",
           ctypes.c_void_p: r"[\w *]+\*"}


def function_pattern(result, arguments, declarator=""):
    return rf"{pattern(result)} ?{re.escape(declarator)}\({', '.join(map(pattern, arguments)) or 'void'}\)"


def pattern(ctype):
    if ctype in SCALARS:
        return SCALARS[ctype]
    if issubclass(ctype, ctypes.Structure):
        return f"struct {STRUCTS[ctype.__name__]}"
    if issubclass(ctype, ctypes.Array):
        return rf"{pattern(ctype._type_)} ?\[{ctype._length_}\]"
    if issubclass(ctype, ctypes._Pointer):
        return rf"{pattern(ctype._type_)} ?\*"
    return function_pattern(ctype._restype_, ctype._argtypes_, "(*)")


structures = {value for name, module in sys.modules.items() if name.startswith("mixedframes_gdb")
              for value in vars(module).values() if isinstance(value, type) and issubclass(value, ctypes.Structure)}
print(json.dumps({
    "soname": library.SONAME,
    "fields": [(STRUCTS[each.__name__], name, getattr(each, name).offset, getattr(each, name).size, pattern(ctype))
               for each in structures for name, ctype in each._fields_],
    "sizes": {STRUCTS[each.__name__]: ctypes.sizeof(each) for each in structures},
    "constants": {f"MF_{name}": value for name, value in vars(library).items() if isinstance(value, int)},
    "functions": {name: function_pattern(*signature) for name, signature in library.FUNCTIONS.items()},
}))
