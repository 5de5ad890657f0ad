# coding: utf-8
"""Waits in a frame with values of libraries' types, and greets with what each should look like."""
import collections
import datetime
import decimal
import json
import os
import sys
import uuid


def wait(expected):
    os.write(1, (json.dumps(expected) + "\n").encode())
    os.read(0, 1)


def reprs(variables):
    return dict((name, repr(value)) for name, value in variables.items())


class Day(datetime.date):
    pass


class Zone(datetime.tzinfo):
    def __init__(self):
        self.hours = 2

    def __repr__(self):
        return "Zone(hours=2)"


class Login(collections.namedtuple("Login", "user password")):
    pass


def subclass_in_c(base):
    import ctypes

    class Spec(ctypes.Structure):
        _fields_ = [("name", ctypes.c_char_p), ("sizes_and_flags", ctypes.c_int * 3), ("slots", ctypes.c_char_p)]
    make = ctypes.pythonapi.PyType_FromSpecWithBases
    make.restype = ctypes.py_object
    no_slots = bytes(16)
    return make(ctypes.byref(Spec(b"native.Span", slots=no_slots)), ctypes.py_object((base,)))


def make_enums():
    import enum
    colour = enum.Enum("Colour", {"RED": "r", "PAIR": (1, 2)})
    level = enum.IntEnum("Level", {"ZERO": 0, "LOW": -1, "HIGH": 2 ** 70})
    mode, word = enum.Flag("Mode", "READ WRITE RUN"), enum.Enum("Word", {"YES": "yes"}, type=str)
    members = list(colour) + list(level) + [mode.WRITE, word.YES]
    if sys.version_info >= (3, 11):
        members += list(enum.StrEnum("Text", "ONE"))
    return members, [mode.READ | mode.RUN, mode(0), enum.IntFlag("Bits", "A B")(9)]


def make_paths():
    import pathlib
    made = [pathlib.Path(*segments) for segments in (
        [], ["/"], ["//a"], ["///a//b/./c/"], ["a", "", "../ж\udcff"], ["a", "/b", "it's"], ["/", "/a"], ["."])]
    return made + [pathlib.PurePosixPath("a") / made[4], made[3].parent, made[3].with_name("d.txt")]


def standard():
    dates = [datetime.date(2026, 2, 28), Day(1, 1, 1), datetime.datetime(9999, 12, 31), datetime.time(),
             datetime.datetime(2026, 1, 2, 3, 4, 5), datetime.datetime(2026, 1, 2, 3, 4, 0, 999999, Zone()),
             datetime.time(23, 59, 1, 70000, Zone())]
    spans = [datetime.timedelta(0), datetime.timedelta(-1, 2, 3), datetime.timedelta(seconds=90)]
    decimals = [decimal.Decimal(text) for text in (
        "0 -0.00 19.99 1E+3 1.5E+30 0.000001 0.0000001 -123E-20 0E-9 Inf -Inf NaN sNaN -NaN12 100 "
        "10000000000000000000000000000000000000001.5").split()]
    ids = [uuid.UUID(int=0), uuid.UUID(int=2 ** 128 - 1), uuid.UUID("12345678-9abc-def0-0fed-cba987654321")]
    queues = [collections.deque(), collections.deque("ab", 5), collections.deque([], 0)]
    queues[0].append(queues[0])
    # Over this many steps, the items come to lie across the end of a block.
    windows = [collections.deque(range(count), 12) for count in range(12, 80, 8)]
    named = [collections.namedtuple("One", "only")((1,)), collections.namedtuple("Two", "a b")([], "b")]
    if sys.version_info[0] > 2:
        zones = [datetime.timezone.utc, datetime.timezone(datetime.timedelta(0), "Z")]
        folded = [datetime.datetime(2026, 1, 1, fold=1, tzinfo=zones[0]), datetime.time(1, fold=1, tzinfo=zones[0])]
        enums, flags = make_enums()
        paths = make_paths()
    if sys.version_info >= (3, 9):
        zones.append(__import__("zoneinfo").ZoneInfo("Europe/Paris"))
    expected = reprs(locals())
    # The repr has parsed those paths, and these are as they were made.
    paths = make_paths() if sys.version_info[0] > 2 else None
    long_queue = collections.deque(range(1000))
    login, uneven = Login("ann", "x"), tuple.__new__(Login, [1])
    span_in_c = subclass_in_c(datetime.timedelta)(1) if sys.version_info[0] > 2 else None
    look_alikes = [type(name, (object,), {})() for name in ("datetime.datetime", "collections.deque", "numpy.bool")]
    wait(expected)
    return locals()


def numpy_scalars():
    import numpy as np
    whole = [np.int8(-128), np.int16(-2), np.int32(7), np.int64(-2 ** 63), np.uint8(255), np.uint64(2 ** 64 - 1)]
    real = [np.float16(0.1), np.float16(-6e-8), np.float32(0.1), np.float32(3.4028235e38), np.float32(1e-45),
            np.float32("nan"), np.float16("-inf"), np.float32(-0.0), np.float64(1 / 3), np.float32(1) / np.float32(3)]
    others = [np.True_, np.False_, np.complex64(0.1 - 2j), np.complex128(3j)]
    times = [np.datetime64("2026-02-03"), np.datetime64("1969-12-31T23:59:59.250"), np.timedelta64(-5, "ms"),
             np.datetime64("2026-02-03T04:05"), np.datetime64(1, "ns")]
    expected = reprs(locals())
    del expected["np"]
    wait(expected)
    return locals()


def tensors():
    import torch
    from torch._subclasses.fake_tensor import FakeTensorMode

    def describe(tensor):
        return "%s(shape=%r, dtype=%s, device=%r)" % (type(tensor).__name__, tuple(tensor.shape),
                                                      str(tensor.dtype).split(".")[1], str(tensor.device))
    shapes = [torch.zeros(3, 4), torch.tensor(1), torch.zeros(0), torch.zeros(2, 0, 3), torch.zeros(1, 2, 3, 1, 2, 3),
              torch.zeros(4, 6)[1:, ::2].T, torch.zeros(1).expand(5, 7), torch.nn.Linear(2, 3).weight,
              torch.empty(10 ** 6, 10 ** 6, device="meta"), torch.eye(3).to_sparse()]
    types = [torch.empty(2, dtype=getattr(torch, name)) for name in (
        "uint8 int8 int16 int32 int64 float16 float64 complex64 complex128 bool bfloat16 float8_e4m3fn uint32"
    ).split() if hasattr(torch, name)]
    expected = {"shapes": "[%s]" % ", ".join(map(describe, shapes)), "types": "[%s]" % ", ".join(map(describe, types))}
    ragged = torch.nested.nested_tensor([torch.zeros(2), torch.zeros(3)])
    if torch.__version__ >= "2":
        from torch.fx.experimental.symbolic_shapes import ShapeEnv
        symbolic = FakeTensorMode(shape_env=ShapeEnv()).from_tensor(torch.zeros(5, 6), static_shapes=False)
    if "jax" in sys.argv:
        array = __import__("jax").numpy.zeros((2, 5), "bfloat16")
    wait(expected)
    return locals()


globals()[sys.argv[1]]()
