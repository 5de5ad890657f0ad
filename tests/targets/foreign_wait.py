"""Waits, straight from libffi, in a call that a stop would disturb. The argument is how many more it gets."""
import ctypes
import socket
import sys

from truth import say

ours, theirs = socket.socketpair()


def receive():
    say("ready")
    unused = [0] * int(sys.argv[1])
    ctypes.CDLL(None).recv(ours.fileno(), ctypes.create_string_buffer(1), ctypes.c_size_t(1), 0, *unused)


receive()
