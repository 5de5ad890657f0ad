"""awaits.py c|python|uvloop: parks tasks that wait for each other in every way. Each task has its function's name.

"python" uses the futures and tasks that are written in Python. On a line of input, a task that another awaits starts to
run for ever.
"""
import sys

if sys.argv[1] == "python":
    sys.modules["_asyncio"] = None
import asyncio
import functools

kept = []


def start(function, *arguments):
    kept.append(asyncio.get_running_loop().create_task(function(*arguments), name=function.__name__))
    return kept[-1]


def leaf(name):
    scope = {"asyncio": asyncio}
    exec(f"async def {name}():\n    await asyncio.sleep(3600)", scope)
    return start(scope[name])


async def direct():
    await leaf("of_direct")


async def gathers():
    await asyncio.gather(leaf("of_gather"), start(direct), asyncio.sleep(0), asyncio.get_running_loop().create_future())


async def waits():
    await asyncio.wait([leaf("first_of_wait"), leaf("second_of_wait")])


async def waits_for():
    await asyncio.wait_for(leaf("of_wait_for"), 3600)


async def shields():
    await asyncio.shield(asyncio.gather(leaf("of_shield")))


async def takes_as_completed():
    for each in asyncio.as_completed([leaf("of_as_completed")]):
        await each


async def of_group():
    await asyncio.sleep(3600)


async def ends_group():
    async with asyncio.TaskGroup() as group:
        group.create_task(of_group(), name="of_group")


async def of_open_group():
    await asyncio.sleep(3600)


async def stays_in_group():
    async with asyncio.TaskGroup() as group:
        group.create_task(of_open_group(), name="of_open_group")
        await asyncio.sleep(3600)


async def gathers_but_sleeps():
    kept.append(asyncio.gather(leaf("of_unawaited_gather")))
    await asyncio.sleep(3600)


async def has_given_up():
    await asyncio.wait([leaf("of_expired_wait")], timeout=0)
    await asyncio.sleep(3600)


async def has_lookalike():
    """The names are those in gather, but nothing will end the future."""
    def _done_callback(_):
        return outer
    outer = asyncio.get_running_loop().create_future()
    leaf("of_lookalike").add_done_callback(_done_callback)
    await outer


async def has_circle():
    """Callbacks that lead from a future back to it, in more ways than could be followed."""
    future = asyncio.get_running_loop().create_future()
    for each in [leaf("of_circle")] + [future] * 50:
        each.add_done_callback(functools.partial(asyncio.tasks._release_waiter, future))
    await future


async def shares(task):
    await task


async def shares_too(task):
    await task


async def hen(pair):
    await pair[1]


async def egg(pair):
    await pair[0]


async def not_started():
    pass


async def spins():
    await line
    start(not_started)
    print("spinning", flush=True)
    while True:
        pass


async def awaits_spinner():
    await start(spins)


async def main():
    global line
    loop = asyncio.get_running_loop()
    asyncio.current_task().set_name("main")
    line = loop.create_future()
    loop.add_reader(0, lambda: line.done() or line.set_result(None))
    for function in (gathers, waits, waits_for, shields, takes_as_completed, gathers_but_sleeps, has_given_up,
                     has_lookalike, has_circle, awaits_spinner,
                     *[ends_group, stays_in_group] * hasattr(asyncio, "TaskGroup")):
        start(function)
    shared = leaf("shared")
    start(shares, shared)
    start(shares_too, shared)
    pair = []
    pair += start(hen, pair), start(egg, pair)
    for _ in range(20):  # turns of the loop, in which every task gets to its last await
        await asyncio.sleep(0.001)
    loop.call_soon(lambda: print("ready", flush=True))
    await loop.create_future()


if sys.argv[1] == "uvloop":
    import uvloop
    asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())
asyncio.run(main())
