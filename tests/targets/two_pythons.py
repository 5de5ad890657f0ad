"""A Python that runs other Pythons: two_pythons.py SCENE LIBRARY...

This file is the guests' program too. They get no extension module, since those would bind to the host's symbols.
"""
import posix
import sys

DEEP = 30000  # more frames than the kernel's copy has steps for


def say(text):
    posix.write(1, text.encode() + b"\n")


def wait(greeting="ready"):
    say(greeting)
    posix.read(0, 1)


def spin():
    say("ready")
    while True:
        pass


def new_lock():
    return __import__("thread" if sys.version_info[0] == 2 else "_thread").allocate_lock()


# The guest's part. It is given `call_host`.

def guest_outer(end):
    outer_list = [1, 2.5]
    call_host("host_middle(%r)" % end)  # noqa: F821
    return outer_list


def guest_inner(end):
    inner_dict = {7: None}
    globals()[end]()
    return inner_dict


def block():
    guests_lock = new_lock()
    with guests_lock:
        say("ready")
        guests_lock.acquire()


def collect():
    import _weakref
    import gc

    class Garbage(object):
        pass
    garbage = Garbage()
    garbage.itself = garbage
    reference = _weakref.ref(garbage, lambda _: spin())
    del garbage
    gc.collect()
    return reference


def recurse(depth=DEEP, end=spin):
    sys.setrecursionlimit(2 * DEEP)
    return recurse(depth - 1, end) if depth else end()


def park_guests_task():
    import asyncio

    exec("async def guests_task(kept):\n    await asyncio.get_running_loop().create_future()", locals(), globals())
    park(asyncio, guests_task([4, 2]))  # noqa: F821


def park(asyncio, coroutine, parked=[]):
    loop = asyncio.new_event_loop()
    parked.append(loop.create_task(coroutine))
    loop.run_until_complete(asyncio.sleep(0))


# The host's part.

class Guest(object):
    METH_O = 8
    NEW_NAMESPACE = -1
    KEYS_IN_USE = 16  # at most

    def __init__(self, path, is_isolated=False):
        os.environ["PYTHONHOME"] = os.path.dirname(os.path.dirname(path))
        handle = None
        if is_isolated:
            dlmopen = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_long, ctypes.c_char_p, ctypes.c_int)
            handle = dlmopen(("dlmopen", ctypes.CDLL(None)))(self.NEW_NAMESPACE, path.encode(), os.RTLD_NOW)
        self.library = ctypes.CDLL(path, os.RTLD_LOCAL | os.RTLD_DEEPBIND, handle)
        # Its own C library would give out the keys that ours has, and both keep the values in the same place.
        for _ in range(self.KEYS_IN_USE if is_isolated else 0):
            self.call("pthread_key_create", ctypes.byref(ctypes.c_uint()), None)

    def call(self, name, *arguments):
        return ctypes.CFUNCTYPE(ctypes.c_void_p, *[ctypes.c_void_p] * len(arguments))((name, self.library))(*arguments)

    def start(self):
        ctypes.c_int.in_dll(self.library, "Py_NoSiteFlag").value = 1
        self.call("Py_InitializeEx", 0)
        if hasattr(self.library, "PyEval_InitThreads"):
            self.call("PyEval_InitThreads")
        self.callback = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)(self.serve)
        self.name = ctypes.create_string_buffer(b"call_host")
        self.definition = (ctypes.c_void_p * 4)(ctypes.addressof(self.name),
                                                ctypes.cast(self.callback, ctypes.c_void_p), self.METH_O)
        self.call("PyModule_AddObject", self.call("PyImport_AddModule", b"__main__"), b"call_host",
                  self.call("PyCFunction_NewEx", self.definition, None, None))
        self.state = self.call("PyEval_SaveThread")
        self.run(LOAD_THIS_FILE)
        return self

    def serve(self, _, code):
        is_old = hasattr(self.library, "PyString_AsString")
        exec(ctypes.string_at(self.call("PyString_AsString" if is_old else "PyUnicode_AsUTF8", code)))
        self.call("Py_IncRef", code)
        return code

    def run(self, code):
        state = self.call("PyGILState_Ensure")
        self.call("PyRun_SimpleStringFlags", code.encode(), None)
        self.call("PyGILState_Release", state)

    def end(self):
        self.call("PyEval_RestoreThread", self.state)
        self.call("Py_Finalize")


def host_outer(end):
    outer_text = "of the host"
    guest.run("guest_outer(%r)" % end)
    return outer_text


def host_middle(end):
    middle_tuple = (3, b"4")
    guest.run("guest_inner(%r)" % end)
    return middle_tuple


def run_pypy(path):
    library = ctypes.CDLL(path, os.RTLD_LOCAL | os.RTLD_DEEPBIND)
    wait("loaded")
    words = [b"pypy3", b"-S", b"-c", (LOAD_THIS_FILE + "; guest_inner('wait')").encode()]
    library.pypy_main_startup(len(words), (ctypes.c_char_p * len(words))(*words))


def come_and_go():
    import _ctypes
    global guest
    wait("alone")
    guest = Guest(paths[0])
    wait("loaded")
    guest.start().run("guest_inner('spin_until_told')")
    guest.end()
    spin_until_told("ended")
    _ctypes.dlclose(guest.library._handle)
    spin_until_told("unloaded")


def spin_until_told(greeting="ready"):
    say(greeting)
    while not posix.access("told", posix.F_OK):
        sum(range(10000))
    posix.unlink("told")


def cross_gils():
    """Each thread has one GIL, and wants the other."""
    import threading
    wants_guests_gil = threading.Thread(target=ctypes.PYFUNCTYPE(None)(("PyGILState_Ensure", guest.library)))
    guest.call("PyGILState_Ensure")
    say("ready")
    wants_guests_gil.start()
    wants_guests_gil.join()


def park_tasks():
    import asyncio

    exec("async def hosts_task(kept):\n    await asyncio.get_running_loop().create_future()", locals(), globals())
    park(asyncio, hosts_task("here"))  # noqa: F821
    guest.run("park_guests_task(); wait()")


def addresses():
    kept = ["host", 1]
    guest.run("kept = ['guest', 2]; wait('%d %%d' %% id(kept))" % id(kept))


def recurse_in_host():
    recurse(end=lambda: guest.run("spin()"))


def nest(index=0):
    guests[index].run("call_host('nest(%d)')" % (index + 1) if index + 1 < len(guests) else "spin()")


if "is_guest" not in globals():
    import ctypes
    import os
    LOAD_THIS_FILE = "is_guest = True; exec(compile(open(%r).read(), 'guest.py', 'exec'))" % __file__
    scene, paths = sys.argv[1], sys.argv[2:]
    if scene == "pypy":
        run_pypy(paths[0])
    elif scene == "come_and_go":
        come_and_go()
    guests = [Guest(path, is_isolated=scene in ("dlmopen", "park_tasks")).start() for path in paths]
    guest = guests[0]
    if scene in ("addresses", "cross_gils", "park_tasks", "recurse_in_host", "nest"):
        globals()[scene]()
    host_outer("wait" if scene == "dlmopen" else scene)
