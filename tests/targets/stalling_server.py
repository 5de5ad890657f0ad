"""An aiohttp server with planted faults. With the argument "uvloop", it runs on that loop."""

import asyncio
import socket
import sys
import time

from aiohttp import web


async def ask_supplier():
    await asyncio.sleep(0.4)  # line: supplier


async def quote(request):
    await asyncio.gather(ask_supplier(), ask_supplier())
    return web.Response()


async def legacy(request):
    time.sleep(0.15)  # line: legacy
    return web.Response()


async def main():
    application = web.Application()
    application.add_routes(web.get(f"/{handler.__name__}", handler) for handler in (quote, legacy))
    runner = web.AppRunner(application)
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener).start()
    print(listener.getsockname()[1], flush=True)
    await asyncio.Event().wait()


if sys.argv[1:] == ["uvloop"]:
    import uvloop
    uvloop.install()
asyncio.run(main())
