"""task_turns.py COUNT: so many tasks take turns as fast as they can, half of them awaited by the others.

For each line of input it prints the number of turns so far, and the seconds of wall time and of CPU time.
"""
import asyncio
import os
import sys
import time

turns = 0


async def take_turn():
    global turns
    turns += 1
    await asyncio.sleep(0)


async def child():
    while True:
        await take_turn()


async def parent():
    await asyncio.gather(child())


def answer():
    os.read(0, 1)
    print(turns, time.monotonic(), time.process_time(), flush=True)


async def main():
    asyncio.get_running_loop().add_reader(0, answer)
    parents = asyncio.gather(*(parent() for _ in range(int(sys.argv[1]) // 2)))
    print("ready", flush=True)
    await parents


asyncio.run(main())
