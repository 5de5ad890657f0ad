"""What the interpreter itself says of a stack. Like the other targets, it also runs on Python 2.7."""
import json
import sys


def own_stack():
    frames = []
    frame = sys._getframe(1)
    while frame:
        frames.append([getattr(frame.f_code, "co_qualname", frame.f_code.co_name), frame.f_lineno])
        frame = frame.f_back
    return json.dumps(frames)


def say(line):
    sys.stdout.write("%s\n" % line)
    sys.stdout.flush()
