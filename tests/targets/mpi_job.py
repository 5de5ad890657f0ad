"""An MPI job in which the rank that is given first waits to open a file, at the third step. All others spin."""

import os
import sys

from mpi4py import MPI

world = MPI.COMM_WORLD


def load(step):
    if step == 3 and world.rank == int(sys.argv[1]):
        open(sys.argv[2])  # opens
    return step


def solve():
    for step in range(10):
        batch = load(step)  # loads
        if step == 2 and world.rank == 0:
            os.write(1, b"solving\n")
        world.allreduce(batch)  # reduces


solve()
