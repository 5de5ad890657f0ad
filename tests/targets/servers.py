"""An asyncio or gevent server on loopback with open connections. It greets with its own account of what is parked."""
import json
import os
import resource
import socket
import sys

COUNT = int(sys.argv[2])
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


def describe(frame):
    return [frame.f_code.co_name, frame.f_lineno]


def serve_with_asyncio():
    import asyncio
    import gc
    import types

    def await_chain(awaitable):
        """Innermost first."""
        while type(awaitable).__name__ in ("async_generator_asend", "coroutine_wrapper"):
            awaitable = gc.get_referents(awaitable)[0]
        for prefix, awaited in ("cr", "await"), ("gi", "yieldfrom"), ("ag", "await"):
            if hasattr(awaitable, prefix + "_frame"):
                return await_chain(getattr(awaitable, prefix + "_" + awaited)) + [
                    describe(getattr(awaitable, prefix + "_frame"))]
        return []

    async def handle(reader, writer):
        request = await reader.readline()
        writer.write(request)
        await reader.readline()

    async def events():
        yield await asyncio.Event().wait()

    async def consume():
        async for _ in events():
            pass

    class Awaitable:
        def __await__(self):
            return (yield from asyncio.sleep(3600).__await__())

    @types.coroutine
    def yield_in_a_loop(future):
        future._asyncio_future_blocking = True
        for item in (future for _ in range(2)):
            yield item

    async def wrap(awaitable):
        await awaitable

    async def keep_busy():
        while True:
            await asyncio.sleep(0)

    async def main():
        loop = asyncio.get_running_loop()
        server = await asyncio.start_server(handle, "127.0.0.1", 0)
        clients = [await asyncio.open_connection(*server.sockets[0].getsockname()) for _ in range(20)]
        for number, (reader, writer) in enumerate(clients):
            writer.write(b"GET /%d\n" % number)
            await reader.readline()
        kept = [loop.create_task(consume(), name="consumer \x1b"), loop.create_task(wrap(Awaitable())),
                loop.create_task(wrap(yield_in_a_loop(loop.create_future()))), loop.create_task(asyncio.sleep(0)),
                asyncio.tasks._PyTask(wrap(loop.create_future()), name="in Python"),
                *(loop.create_task(wrap(asyncio.sleep(3600))) for _ in range(COUNT))]
        await kept[3]
        if sys.argv[3:] == ["busy"]:
            kept.append(loop.create_task(keep_busy()))
        # From 3.14, all_tasks() leaves out those that are written in Python.
        loop.call_soon(lambda: print(json.dumps(
            {task.get_name(): await_chain(task.get_coro()) for task in asyncio.all_tasks() | {kept[4]}}), flush=True))
        await loop.create_future()
    asyncio.run(main())


def serve_with_gevent():
    import gc
    import gevent
    import gevent.server
    import greenlet

    def handle(connection, address):
        connection.sendall(connection.recv(1))
        connection.recv(1)

    def stack_of(frame):
        return [describe(frame)] + stack_of(frame.f_back) if frame else []

    def through_c():
        sorted([1], key=lambda item: gevent.sleep(3600))

    def report():
        print(json.dumps([stack_of(each.gr_frame) for each in gc.get_objects()
                          if isinstance(each, greenlet.greenlet) and each.gr_frame]), flush=True)
        os.read(0, 1)
    if sys.argv[3:]:
        greenlet.__version__ = sys.argv[3]
    server = gevent.server.StreamServer(("127.0.0.1", 0), handle)
    server.start()
    clients = [gevent.socket.create_connection(server.address) for _ in range(20)]
    for client in clients:
        client.sendall(b"x")
        client.recv(1, socket.MSG_PEEK)
    # Each that is parked lies between one that has ended and one that has not started.
    kept = [each for _ in range(COUNT) for each in (gevent.spawn(through_c), gevent.spawn(int), gevent.Greenlet(int))]
    kept[0].name = "first"
    gevent.joinall([gevent.spawn(int) for _ in range(50)])
    gevent.spawn(report).join()


globals()["serve_with_" + sys.argv[1]]()
