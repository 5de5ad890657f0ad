"""The parts of mixedframes.h that the plugin uses. A structure that the library allocates may lack its last fields."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint, c_uint32, c_uint64, c_void_p
from pathlib import Path

import gdb

from . import cpu

SONAME = "libmixedframes.so.0"
HOST_OK = 0x4F4B
FRAME_NATIVE, FRAME_PYTHON, FRAME_JIT, FRAME_GAP = range(4)
ALL_FRAMES = 1 << 0
READABLE_NAMES = 1 << 5
FRAME_LINE_APPROXIMATE = 1 << 4
FRAME_TRANSLATED = 1 << 10
SHOWN, FOLDED, HIDDEN = range(3)
GIL_HELD = 1
WANT_TASKS = 1 << 1
TRAP_ACCESS, TRAP_WRITE, TRAP_CODE, TRAP_SYMBOL = range(4)
STEP_INTO, STEP_OVER, STEP_OUT = range(3)
STOP_NONE, STOP_PYTHON, STOP_NATIVE, STOP_OTHER = range(4)
RESUMPTIONS = ("continue", "step", "next", "finish")

# The callbacks of struct mf_host. They return strings as addresses, since ctypes leaks each string that it converts.
READ = ctypes.PYFUNCTYPE(c_int, c_void_p, c_uint64, c_void_p, c_size_t)
LIST_MAPPINGS = ctypes.PYFUNCTYPE(c_void_p, c_void_p)
FIND_FILE = ctypes.PYFUNCTYPE(c_void_p, c_void_p, c_char_p, c_uint)
SEARCH = ctypes.PYFUNCTYPE(c_uint64, c_void_p, c_uint64, c_size_t, c_uint64)
WRITE_LOG = ctypes.PYFUNCTYPE(None, c_void_p, c_char_p)


class Host(ctypes.Structure):
    _fields_ = [("pid", c_int), ("is_local", c_bool), ("entry_point", c_uint64), ("vdso", c_uint64), ("arg", c_void_p),
                ("read", READ), ("list_mappings", LIST_MAPPINGS), ("find_file", FIND_FILE)]


class Registers(ctypes.Structure):
    _fields_ = [("value", c_uint64 * len(cpu.REGISTERS)),
                ("known", c_uint32 if len(cpu.REGISTERS) <= 32 else c_uint64),  # a bit for each
                ("thread_pointer", c_uint64)]


class HostFrame(ctypes.Structure):
    _fields_ = [("site", c_uint32), ("kind", c_int), ("hidden", c_bool), ("sp", c_uint64), ("pc", c_uint64),
                ("caller", POINTER(Registers)), ("python_frame", c_uint64)]


class HostStack(ctypes.Structure):
    _fields_ = [("depth", c_size_t), ("frames", POINTER(POINTER(HostFrame))), ("is_coroutine", c_bool)]


class RuntimeInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("title", c_char_p), ("version", c_char_p), ("shows_collections", c_bool),
                ("language", c_char_p)]


class Readable(ctypes.Structure):
    _fields_ = [("function", c_char_p), ("file", c_char_p), ("line", c_int)]


class Frame(ctypes.Structure):
    _fields_ = [("kind", c_int), ("flags", c_uint), ("function", c_char_p), ("file", c_char_p), ("line", c_int),
                ("module", c_char_p), ("pc", c_uint64), ("module_offset", c_uint64), ("function_offset", c_uint64),
                ("reason", c_char_p), ("inlined_into", c_void_p), ("module_path", c_char_p), ("build_id", c_char_p),
                ("readable", Readable), ("language", c_char_p)]


class HostThread(ctypes.Structure):
    _fields_ = [("tid", c_int), ("registers", Registers), ("syscall", c_int64)]


class Variable(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("value", c_char_p), ("is_argument", c_bool), ("next", c_void_p)]


class Task(ctypes.Structure):
    _fields_ = [("kind", c_char_p), ("name", c_char_p), ("depth", c_size_t), ("sites", POINTER(c_uint32))]


class Wait(ctypes.Structure):
    _fields_ = [("kind", c_int), ("name", c_char_p), ("text", c_char_p)]


class Thread(ctypes.Structure):
    _fields_ = [("tid", c_int), ("state", c_int), ("syscall", c_char_p), ("gil", c_int), ("complete", c_bool),
                ("depth", c_size_t), ("sites", POINTER(c_uint32)), ("signal", c_int), ("has_fault_address", c_bool),
                ("fault_address", c_uint64), ("gap_reason", c_char_p), ("collecting", c_bool),
                ("uninterruptible", c_bool), ("wait", POINTER(Wait)), ("deadlocked", c_bool)]


class Deadlock(ctypes.Structure):
    _fields_ = [("count", c_size_t), ("threads", POINTER(POINTER(Thread)))]


class CycleMember(ctypes.Structure):
    _fields_ = [("pid", c_int), ("tid", c_int), ("text", c_char_p)]


class ProbableDeadlock(ctypes.Structure):
    _fields_ = [("count", c_size_t), ("members", POINTER(POINTER(CycleMember)))]


class Sample(ctypes.Structure):
    _fields_ = [("thread_count", c_size_t), ("threads", POINTER(POINTER(Thread))), ("dropped", c_size_t),
                ("stop_count", c_size_t), ("stop_ns", c_void_p), ("kernel_wait_ns", c_uint64),
                ("dropped_threads", c_void_p), ("running", c_size_t), ("collecting", c_bool),
                ("deadlock_count", c_size_t), ("deadlocks", POINTER(POINTER(Deadlock))), ("task_count", c_size_t),
                ("tasks", POINTER(POINTER(Task))), ("capture", c_int), ("probable_deadlock_count", c_size_t),
                ("probable_deadlocks", POINTER(POINTER(ProbableDeadlock))), ("abort_message", c_char_p)]


class Source(ctypes.Structure):
    _fields_ = [("line_count", c_size_t), ("lines", POINTER(c_char_p)), ("warning", c_char_p)]


class Trap(ctypes.Structure):
    _fields_ = [("kind", c_int), ("address", c_uint64), ("size", c_size_t), ("symbol", c_char_p)]


class Place(ctypes.Structure):
    _fields_ = [("function", c_char_p), ("file", c_char_p), ("line", c_int), ("registers", c_uint),
                ("is_watched", c_bool)]


class Breakpoint(ctypes.Structure):
    _fields_ = [("number", c_int), ("is_catch", c_bool), ("request", c_char_p), ("hits", c_uint64),
                ("place_count", c_size_t), ("places", POINTER(POINTER(Place)))]


class Stop(ctypes.Structure):
    _fields_ = [("kind", c_int), ("resumption", c_int), ("breakpoint", c_int), ("python_frame", c_uint64),
                ("line", c_int), ("text", c_char_p)]


ERROR = PROCESS = CONTROL = c_void_p
FUNCTIONS = {
    "mf_error_message": (c_char_p, [ERROR]),
    "mf_error_free": (None, [ERROR]),
    "mf_process_close": (None, [PROCESS]),
    "mf_process_runtime": (POINTER(RuntimeInfo), [PROCESS, c_size_t]),
    "mf_process_next_notice": (c_char_p, [PROCESS]),
    "mf_process_set_log": (None, [PROCESS, WRITE_LOG, c_void_p]),
    "mf_process_frame": (POINTER(Frame), [PROCESS, c_uint32]),
    "mf_process_thread_name": (c_char_p, [PROCESS, c_int]),
    "mf_process_read_source": (ERROR, [PROCESS, c_char_p, c_char_p, POINTER(POINTER(Source))]),
    "mf_source_free": (None, [POINTER(Source)]),
    "mf_host_dump": (ERROR, [PROCESS, POINTER(HostThread), c_size_t, POINTER(POINTER(Sample))]),
    "mf_process_want": (None, [PROCESS, c_uint]),
    "mf_host_locals": (c_void_p, [PROCESS, c_uint64, c_bool]),
    "mf_host_value": (c_char_p, [PROCESS, c_uint64]),
    "mf_host_forget_values": (None, [PROCESS]),
    "mf_host_is_object_header": (c_bool, [c_char_p, c_char_p]),
    "mf_host_evaluate": (ERROR, [PROCESS, c_uint64, c_char_p, POINTER(c_char_p)]),
    "mf_host_follow": (ERROR, [PROCESS, c_uint64, c_char_p, c_size_t, POINTER(c_char_p)]),
    "mf_host_find_path": (c_size_t, [c_char_p, c_size_t]),
    "mf_view_create": (c_void_p, [c_uint]),
    "mf_view_free": (None, [c_void_p]),
    "mf_view_hide": (ERROR, [c_void_p, c_char_p]),
    "mf_view_apply": (None, [c_void_p, POINTER(c_void_p), c_size_t, POINTER(c_int)]),
    "mf_host_open_with_flags": (ERROR, [POINTER(Host), c_uint, POINTER(PROCESS)]),
    "mf_host_refresh": (ERROR, [PROCESS]),
    "mf_host_walk": (ERROR, [PROCESS, c_int, POINTER(Registers), POINTER(POINTER(HostStack))]),
    "mf_host_is_users_code": (c_bool, [PROCESS, c_uint64, c_char_p, c_char_p]),
    "mf_host_set_search": (None, [PROCESS, SEARCH]),
    "mf_host_may_watch": (c_bool, [PROCESS, c_int]),
    "mf_control_create": (CONTROL, []),
    "mf_control_update": (ERROR, [CONTROL, PROCESS, c_uint, c_size_t]),
    "mf_control_forget_process": (None, [CONTROL]),
    "mf_control_add": (ERROR, [CONTROL, PROCESS, c_char_p, c_bool, POINTER(POINTER(Breakpoint))]),
    "mf_control_delete": (c_bool, [CONTROL, c_int]),
    "mf_control_breakpoint": (POINTER(Breakpoint), [CONTROL, c_size_t]),
    "mf_control_trap": (POINTER(Trap), [CONTROL, c_size_t]),
    "mf_control_begin_step": (ERROR, [CONTROL, PROCESS, POINTER(HostThread), c_int, c_size_t, POINTER(POINTER(Stop))]),
    "mf_control_end_step": (None, [CONTROL]),
    "mf_control_hit": (ERROR, [CONTROL, PROCESS, POINTER(Trap), POINTER(HostThread), POINTER(POINTER(Stop))]),
    "mf_control_next_notice": (c_char_p, [CONTROL]),
}


def load() -> ctypes.PyDLL:
    # make writes the library's directory into the file "libdir" beside the plugin. A plugin that is sourced from a
    # checkout has no such file, and looks for a library that was built in place.
    plugin = Path(__file__).resolve().parents[1]
    signpost = plugin / "libdir"
    path = plugin / (signpost.read_text().rstrip("\n") if signpost.exists() else "../lib") / SONAME
    try:
        library = ctypes.PyDLL(str(path))
    except OSError as error:
        raise gdb.GdbError(f"mixedframes: cannot load its library: {error}") from None
    for name, (result, arguments) in FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library
