"""slow_servers.py asyncio|uvloop|gevent: a web server on loopback, from aiohttp or gevent, that greets with its port.

It has no greenlet or task for a client before that client connects. The page /slow waits in `fetch_price`, and prints a
line when it starts to.
"""
import socket
import sys

listener = socket.create_server(("127.0.0.1", 0), backlog=1000)


def with_aiohttp():
    import asyncio
    from aiohttp import web

    async def fetch_price():
        print("waiting", flush=True)
        await asyncio.sleep(3600)

    async def fetch_name():
        await asyncio.sleep(0)

    async def slow(request):
        await asyncio.gather(fetch_name(), asyncio.wait_for(fetch_price(), 7200))
        return web.Response()
    if sys.argv[1] == "uvloop":
        import uvloop
        asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())
    application = web.Application()
    application.router.add_get("/slow", slow)
    web.run_app(application, sock=listener, print=lambda _: print(listener.getsockname()[1], flush=True))


def with_gevent():
    import gevent.pywsgi
    import gevent.socket

    def fetch_price():
        print("waiting", flush=True)
        gevent.sleep(3600)

    def slow(environment, start_response):
        fetch_price()
    server = gevent.pywsgi.WSGIServer(gevent.socket.socket(fileno=listener.detach()), slow)
    server.start()
    print(server.server_port, flush=True)
    server.serve_forever()


with_gevent() if sys.argv[1] == "gevent" else with_aiohttp()
