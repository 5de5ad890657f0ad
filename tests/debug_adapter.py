"""GDB as an IDE uses it, through the Debug Adapter Protocol."""

import contextlib
import itertools
import json
import subprocess

from harness import TIMEOUT, gdb_command


@contextlib.contextmanager
def debug_adapter(gdb):
    """Gives two functions: one sends a request, and one gives the body of the next message that has certain fields."""
    def send(command, **arguments):
        body = json.dumps({"seq": next(numbers), "type": "request", "command": command, "arguments": arguments})
        adapter.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        adapter.stdin.flush()

    def receive(**wanted):
        while True:
            length = int(adapter.stdout.readline().split(b":")[1])
            adapter.stdout.readline()
            message = json.loads(adapter.stdout.read(length))
            if wanted.items() <= message.items():
                return message.get("body")

    numbers = itertools.count(1)
    with subprocess.Popen(["timeout", str(TIMEOUT), *gdb_command(gdb, "--interpreter=dap")], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as adapter:
        send("initialize")
        receive(event="initialized")
        yield send, receive
