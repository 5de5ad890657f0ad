"""Prints, by address, what the interpreter's live objects call each C function: its owner's name and its own."""
import collections
import ctypes
import json
import sys

WORD = ctypes.sizeof(ctypes.c_void_p)
# After the object's header. A descriptor begins with its type, its name and, from 3.3, its qualified name.
DESCRIPTOR = 3 if sys.version_info[0] > 2 else 2
UNNAMED_SLOTS = {"<dealloc>": 4, "<traverse>": 21, "<clear>": 22, "<compare>": 23}
OTHER_SLOTS = {"__new__": 37, "__getattr__": 6, "__setattr__": 7}
names = collections.defaultdict(list)


def word(address, index):
    return ctypes.c_size_t.from_address(address + index * WORD).value


def field(thing, index):
    return word(id(thing) + object.__basicsize__, index)


def add(owner, name, thing):
    if isinstance(thing, type(len)):
        names[word(field(thing, 0), 1)].append((owner, name))
    elif isinstance(thing, (type(list.sort), type(dict.__dict__["fromkeys"]), type(type.__dict__["__name__"]))):
        names[word(field(thing, DESCRIPTOR), 1)].append((owner, name))
    elif isinstance(thing, type(list.__add__)):
        names[field(thing, DESCRIPTOR + 1)].append((owner, name))
    elif isinstance(thing, staticmethod):
        add(owner, name, thing.__func__)


def add_type(kind):
    for name, thing in list(vars(kind).items()):
        add(kind.__name__, name, thing)
    for name, index in list(UNNAMED_SLOTS.items()) + list(OTHER_SLOTS.items()):
        names[field(kind, index)].append((kind.__name__, name))
    for subclass in type.__subclasses__(kind):
        add_type(subclass)


add_type(object)
for module_name, module in list(sys.modules.items()):
    for attribute, value in list(getattr(module, "__dict__", {}).items()):
        if isinstance(value, type(len)):
            add(module_name, attribute, value)
print(json.dumps(names))
sys.stdout.flush()
sys.stdin.read()
