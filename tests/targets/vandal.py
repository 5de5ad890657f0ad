"""At each line of input, does the damage that the argument names, and answers. The main thread is its victim."""
import ctypes
import os
import random
import sys
import threading

import native


def vandalise(chance):
    pid = os.getpid()
    sp = int(open("/proc/self/task/%d/syscall" % pid).read().split()[-2], 16)
    words = (ctypes.c_uint64 * 512).from_address(sp)
    if sys.argv[1] == "stack":
        # Return addresses and pointers into the stack mislead further than noise does.
        for _ in range(40):
            words[chance.randrange(512)] = chance.choice([chance.choice(words), chance.getrandbits(64), sp, 0])
        return
    code = victim.__code__
    for damaged in code.co_filename, code.co_name, code.co_linetable:
        ctypes.c_int64.from_address(id(damaged) + object.__basicsize__).value = chance.choice([-1, 1 << 40, 1 << 62])


def serve():
    chance = random.Random(1)
    while os.read(0, 1):
        vandalise(chance)
        os.write(1, b"done\n")


exec(compile("def victim():\n    native.stay('ready', 'poll', 0)", "victim" + ".py", "exec"))
victim = globals()["victim"]
threading.Thread(target=serve).start()
native.call(lambda: native.call(victim))
