"""Holds secrets wherever a dump can show them. Each has the word "planted"."""
import asyncio
import os
import threading
import urllib.parse


class Trainer:
    __slots__ = "global_step", "config"


def work(ready, token):
    ready.release()
    threading.Event().wait()


def connect(dsn, password):
    late_url = "x" * 4076 + " a://u:planted-late@host"  # the default limit cuts it before the "@"
    environment = {name: value for name, value in os.environb.items() if name.startswith(b"TICKET")}
    request = b"GET /?key=7 HTTP/1.1\r\nAuthorization: Basic planted+basic==\r\nHost: shop\r\n\r\n"
    parts = urllib.parse.urlsplit("redis://u:planted-netloc@cache/0")
    unnamed = ["planted1by2value"]
    key, num_tokens, author = "user:7", 512, "Ann"
    os.write(1, b"\n")
    os.read(0, 1)
    return late_url, environment, request, parts, unnamed, key, num_tokens, author


def train(self, step):
    texts = ["y" * 3000] * 3
    connect("host=db password=planted-dsn", password="planted1by2value")
    return texts


async def fetch(api_key):
    await asyncio.Event().wait()


async def main():
    task = asyncio.create_task(fetch(os.environ["TICKET_TOKEN"]), name="get https://u:planted-task@shop/")
    await asyncio.sleep(0)
    ready = threading.Semaphore(0)
    for number in range(2):
        threading.Thread(target=work, args=(ready, f"planted-{number}"), name="amqp://u:planted-thread@mq").start()
        ready.acquire()
    trainer = Trainer()
    trainer.global_step, trainer.config = 1200, {"lr": 0.1, "secret": "planted-config"}
    names = [f"v{number}" for number in range(300)]
    exec(f"def crowded(then):\n {' = '.join(names)} = 0\n last = 'found'\n then()", globals())
    globals()["crowded"](lambda: train(trainer, 7))
    await task


step = 99
asyncio.run(main())
