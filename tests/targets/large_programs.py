"""Works in a large library, and is ready once every fork is.

The arguments: torch, jax, plain or a path; how many forks; and which processes are idle: none, forks or all.
"""

import ctypes
import os
import signal
import sys

PR_SET_PDEATHSIG = 1


def load_torch():
    import torch
    torch.set_num_threads(1)
    layers = torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.GELU(), torch.nn.Linear(512, 256))
    batch = torch.randn(512, 256)

    def train():
        with torch.no_grad():
            layers(batch).softmax(1).sort()
    train()
    return train


def load_jax():
    import jax
    square = jax.numpy.ones((256, 256))
    function = jax.jit(lambda matrix: jax.numpy.tanh(matrix @ matrix).sum())
    function(square)
    return lambda: function(square).block_until_ready()


def load(what):
    if what == "torch":
        return load_torch()
    if what == "jax":
        return load_jax()
    return (lambda: sum(range(1000))) if what == "plain" else ctypes.CDLL(what).enter


def main(what, forks, idle):
    parent = os.getpid()
    work = load(what)
    reader, writer = os.pipe()
    for _ in range(int(forks)):
        if os.fork() == 0:
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
            os.write(writer, b".")
            break
    else:
        for _ in range(int(forks)):
            os.read(reader, 1)
        print("ready", flush=True)
    while idle == "none" or (idle == "forks" and os.getpid() == parent):
        work()
    signal.pause()


main(*sys.argv[1:])
