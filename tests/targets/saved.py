"""Two processes that compute, collect garbage and wait, under odd names. They end with their standard input."""
import gc
import os
import socket
import sys
import threading
import zlib

ODD = "a;b \x1b[31m\n\\x1b #é\uffff (c)"


def compute():
    while True:
        zlib.compress(os.urandom(20000))
        sum(range(20000))
        gc.collect()


def receive(connection):
    connection.recv(1)


# Escaping changes the order of these names.
compute.__code__ = compute.__code__.replace(co_name="\x1b" + ODD, co_filename="/odd (1)/\udcff;.py")
if hasattr(compute.__code__, "co_qualname"):
    compute.__code__ = compute.__code__.replace(co_qualname="\x1b" + ODD)

reader, writer = os.pipe()
is_child = os.fork() == 0
pair = socket.socketpair()
threading.Thread(target=compute, name=ODD, daemon=True).start()
threading.Thread(target=receive, args=[pair[0]], name="receiver", daemon=True).start()
if is_child:
    os.write(writer, b".")
else:
    os.read(reader, 1)
    print("ready", flush=True)
sys.stdin.read()
os._exit(0)
