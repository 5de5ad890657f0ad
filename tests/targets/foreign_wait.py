"""Waits, straight from libffi, in a call that a stop would disturb."""
import ctypes
import socket

from truth import say

ours, theirs = socket.socketpair()


def receive():
    say("ready")
    ctypes.CDLL(None).recv(ours.fileno(), ctypes.create_string_buffer(1), ctypes.c_size_t(1), 0)


receive()
