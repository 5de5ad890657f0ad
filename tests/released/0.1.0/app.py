"""The program of the saved dump and profiles. One thread waits under a callback from C, the other in asyncio."""
import asyncio
import ctypes
import os
import threading


def compare(left, right):
    print("ready", flush=True)
    return len(os.read(0, 1))


def sort(count):
    numbers = (ctypes.c_int * count)()
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort(numbers, count, ctypes.sizeof(ctypes.c_int), callback)


async def serve(port):
    asyncio.current_task().set_name("server")
    threading.Thread(target=sort, args=[2], name="sorter").start()
    await asyncio.Event().wait()


asyncio.run(serve(8080))
