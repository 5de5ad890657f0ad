"""For GDB: prints the pcs of the frames that are on the stack, and again after each of $steps instructions."""

import gdb


def machine_pcs():
    frame = gdb.newest_frame()
    while frame:
        # GDB adds frames for inlined calls and tail calls.
        if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
            yield frame.pc()
        frame = frame.older()


gdb.execute("set backtrace past-main on")
gdb.execute("set backtrace past-entry on")
print("stack:", *machine_pcs())
for _ in range(int(gdb.convenience_variable("steps"))):
    gdb.execute("stepi", to_string=True)
    print("stack:", *machine_pcs())
