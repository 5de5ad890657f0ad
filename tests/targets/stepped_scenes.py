"""Programs to break and step in. The argument names one, and the tests find lines by their comments."""

import os
import sys
import _thread

import stepped


def callback(x):
    y = x + 1  # callback begins
    return y  # callback ends


def mixed():
    a = stepped.twice(len("ab"))  # calls twice
    b = stepped.apply(callback, a)  # calls apply
    c = stepped.apply(callback, b)  # calls apply again
    d = stepped.twice(c)  # after apply
    return d  # mixed ends


def fibonacci(n):
    if n < 2:
        return n
    a = fibonacci(n - 1)  # recurses
    b = fibonacci(n - 2)  # recurses again
    return a + b  # adds


def swallows(n):
    for i in range(n):
        try:
            {}[i]
        except KeyError:
            pass


def long_lines():
    a = fibonacci(22)  # calls much
    b = [i for i in range(300_000) if i % 3]  # comprehends
    c = sorted(range(50_000), key=callback)  # is called back
    for i in range(300_000): a += i  # noqa: E701  # loops
    swallows(50_000)  # swallows much
    try:  # tries
        d = [1 // (100_000 - i) for i in range(200_000)]  # fails late
    except ZeroDivisionError:  # handles
        d = None
    return a, b, c, d


def recursion():
    return fibonacci(15)


def numbers():
    yield 1  # yields
    yield 2  # yields again


def generators():
    each = numbers()
    next(each)  # takes one
    next(each)  # takes two
    del each  # closes
    return None  # closed


def tasks():
    import asyncio

    async def nap(name):
        await asyncio.sleep(0.001)  # naps
        await asyncio.sleep(0.001)  # naps again
        return name

    async def wait(name):
        woken = await nap(name)  # awaits
        return woken  # has awaited

    async def main():
        await asyncio.gather(wait("first"), wait("second"), wait("third"))
    os.getppid()
    asyncio.run(main())


def count(passes):
    total = 0
    for i in range(passes):  # counts
        total += i  # each pass
    with open(os.devnull):  # opens
        total = max(  # spans lines
            total,
            passes,  # only loads
            total,  # only loads again
            1)
    return total


def in_threads(number, function, *arguments):
    def work(done):
        function(*arguments)
        done.release()
    locks = [_thread.allocate_lock() for _ in range(number)]
    for lock in locks:
        lock.acquire()
        _thread.start_new_thread(work, (lock,))
    return locks


def counting():
    for _ in range(30):
        count(2)
    os.getppid()
    count(5)
    os.getppid()
    for lock in in_threads(4, count, 10):
        lock.acquire()
    os.getppid()


def crowd():
    def spin():
        while True:
            callback(1)
    in_threads(3, spin)
    os.getppid()
    a = fibonacci(15)  # in a crowd
    b = callback(a)  # still in a crowd
    print(b, flush=True)  # leaves the crowd
    os._exit(0)


def quits():
    import ctypes
    ctypes.CDLL(None).pthread_exit(None)  # quits


def quitting():
    in_threads(1, quits)[0].acquire()


def endless():
    print("looping", os.getpid(), flush=True)
    while True:
        swallows(5)


def interrupted():
    endless()  # never returns


def forks():
    child = os.fork()
    if not child:  # has forked
        callback(1)


def spawns():
    import subprocess
    os.getppid()
    subprocess.run(["/bin/true"])
    open(sys.argv[2], "w").close()


class Refusal(KeyError):
    pass


def refuse():
    raise Refusal("no")  # raises


def exceptions():
    sys.excepthook = lambda *exception: None  # from 3.13 the usual one runs Python, which raises more
    hasattr(sys, "nothing")
    try:
        int("x")
    except ValueError:
        pass
    try:
        refuse()
    except Refusal as error:
        kept = error
    try:
        raise kept  # raises again
    except Refusal:
        {}[1]  # looks up


class Temporary:
    def __del__(self):
        pass  # is dropped


def drops():
    return [Temporary(), 1 / 0]


def exits():
    for function in refuse, drops, drops:
        try:
            function()
        except Exception:  # catches
            pass


async def pauses(pause):
    for _ in range(3): await pause  # noqa: E701  # pauses
    return  # has paused


def pausing():
    class Pause:
        def __await__(self):
            yield
    list(pauses(Pause()).__await__())


def warming():
    for warm in [False] * 50 + [True] * 3:
        if warm:
            os.getppid()
        callback(1)
        for _ in ():
            pass
        try:  # has no work
            warm = 1  # comes next
        finally:
            pass


def late():
    import colorsys  # imports
    import importlib  # has imported
    colorsys.rgb_to_hls(0, 0, 1)
    try:
        os.execv(os.devnull, ["nothing"])
    except OSError:
        pass
    importlib.reload(colorsys).rgb_to_hls(0, 1, 1)
    os.execv(sys.executable, [sys.executable, "-S", __file__, "recursion"])


os.getppid()
globals()[sys.argv[1]]()  # runs the scene
