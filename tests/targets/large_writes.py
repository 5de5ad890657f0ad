"""Blocking writes that keep the thread in the kernel. Says so when one comes back short."""
import os
import socket
import threading

from truth import say

ours, theirs = socket.socketpair()
data = bytes(4 << 20)


def drain():
    while True:
        theirs.recv(1 << 20)


threading.Thread(target=drain).start()
say("ready")
while os.write(ours.fileno(), data) == len(data):
    pass
say("short")
