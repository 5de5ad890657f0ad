"""Parks asyncio tasks. The argument is JSON: a list of names for each group of tasks that share a stack."""
import asyncio
import json
import os
import sys


def coroutine_function(name):
    scope = {"asyncio": asyncio}
    exec("async def %s():\n    await asyncio.Event().wait()" % name, scope)
    return scope[name]


async def main():
    kept = []
    for number, names in enumerate(json.loads(sys.argv[1])):
        park = coroutine_function("group_%d" % number)
        for name in names:
            kept.append(asyncio.create_task(park()))
            kept[-1].set_name(name)
    await asyncio.sleep(0)
    print("ready", flush=True)
    os.read(0, 1)


asyncio.run(main())
