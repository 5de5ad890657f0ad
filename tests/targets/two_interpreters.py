"""Starts the Python 2.7 whose prefix is the argument inside this one, and waits in it."""
import ctypes
import os
import sys

os.environ["PYTHONHOME"] = sys.argv[1]
guest = ctypes.CDLL(sys.argv[1] + "/lib/libpython2.7.so.1.0", os.RTLD_LOCAL | os.RTLD_DEEPBIND)
ctypes.c_int.in_dll(guest, "Py_NoSiteFlag").value = 1
print("loaded", flush=True)
sys.stdin.readline()
guest.Py_InitializeEx(0)
guest.PyRun_SimpleStringFlags(b"import posix; posix.write(1, 'started\\n'); posix.read(0, 1)", None)
