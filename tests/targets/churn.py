"""churn.py asyncio|uvloop|gevent WORKERS: workers whose tasks or greenlets come and go as fast as they can.

A function whose name ends in _a only ever waits for another such, and likewise with _b, though both use the same
addresses. For each line of input it prints the seconds that the workers have spent in each, as JSON.
"""
import json
import random
import sys
import threading
import time

WORKERS = int(sys.argv[2])
spent = {"a": 0, "b": 0}


class Timed:
    def __init__(self, side):
        self.side = side

    def __enter__(self):
        self.start = time.monotonic()

    def __exit__(self, *_):
        spent[self.side] += time.monotonic() - self.start


def with_asyncio():
    import asyncio

    async def leaf_a():
        for _ in range(9):
            await asyncio.sleep(0)

    async def leaf_b():
        await asyncio.sleep(0)

    async def child_a():
        await leaf_a()

    async def child_b():
        await leaf_b()

    async def between(child):
        await asyncio.create_task(child())

    async def parent_a():
        await asyncio.gather(between(child_a))

    async def parent_b():
        await asyncio.gather(between(child_b))

    async def worker():
        for _ in range(random.randrange(100)):  # or all would be in the same function at once
            await asyncio.sleep(0)
        while True:
            with Timed("a"):
                await parent_a()
                await child_a()
            with Timed("b"):
                await parent_b()
                await child_b()

    async def main():
        tasks = [asyncio.create_task(worker()) for _ in range(WORKERS)]
        await asyncio.sleep(0)
        print("ready", flush=True)
        await asyncio.get_running_loop().create_future()
        return tasks
    if sys.argv[1] == "uvloop":
        import uvloop
        asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())
    asyncio.run(main())


def with_gevent():
    import gevent

    def leaf_a():
        for _ in range(random.randint(1, 6)):  # or all would be in the same function at once
            gevent.sleep(0.001)

    def leaf_b():
        gevent.sleep(0.001)

    def child_a():
        leaf_a()

    def child_b():
        leaf_b()

    def parent_a():
        gevent.spawn(child_a).join()

    def parent_b():
        gevent.spawn(child_b).join()

    def worker():
        while True:
            with Timed("a"):
                parent_a()
            with Timed("b"):
                parent_b()

    greenlets = [gevent.spawn(worker) for _ in range(WORKERS)]
    gevent.sleep(0.001)
    print("ready", flush=True)
    gevent.joinall(greenlets)


def answer():
    for _ in sys.stdin:
        print(json.dumps(spent), flush=True)


threading.Thread(target=answer, daemon=True).start()
with_gevent() if sys.argv[1] == "gevent" else with_asyncio()
