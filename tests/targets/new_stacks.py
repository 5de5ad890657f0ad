"""Keeps making stacks that it has not had before, until a line of input. Then it exits with the status in that line."""
import random
import select
import sys
import time

DEPTH = 200
SECONDS_IN_A_STACK = 0.0002


def descend(turns):
    if turns == 1:
        time.sleep(SECONDS_IN_A_STACK)
    elif turns & 1:
        descend(turns >> 1)
    else:
        descend(turns >> 1)  # another line, and so another frame


print("ready", flush=True)
while not select.select([sys.stdin], [], [], 0)[0]:
    descend(1 << DEPTH | random.getrandbits(DEPTH))
print("unharmed", flush=True)
sys.exit(int(sys.stdin.readline() or 0))
