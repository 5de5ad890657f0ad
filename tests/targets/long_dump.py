"""Prints its id, and waits under the given number of frames. Their names do not compress, and their file's name looks
like launchers' tags. Variables would not do for that, since a busy machine leaves some of them unread."""
import os
import sys

LIKE_TAGS = "[0] " * 50 + "[1,0]<stdout>:"


def wait():
    os.write(1, b"%d\n" % os.getpid())
    sys.stdin.readline()


names = ["f" + os.urandom(24).hex() for _ in range(int(sys.argv[1]))] + ["wait"]
exec(compile("".join("def %s(): %s()\n" % pair for pair in zip(names, names[1:])), LIKE_TAGS, "exec"))
sys.setrecursionlimit(1 << 20)
globals()[names[0]]()
