"""Runs a program on a pseudo-terminal, and shows what a user would see."""

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios

import pyte

from harness import TIMEOUT, prepare_child, wait_until


class Terminal:
    def __init__(self, *command, columns=100, lines=24, env=None):
        self.master, self.slave = os.openpty()
        self.screen = pyte.Screen(columns, lines)
        self.stream = pyte.ByteStream(self.screen)
        self.raw = b""
        self.resize(columns, lines)
        self.first_settings = self.settings()

        def take_terminal():
            prepare_child()
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        # pytest may import readline, which exports a size that would override the terminal's.
        inherited = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
        self.process = subprocess.Popen([str(word) for word in command], stdin=self.slave, stdout=self.slave,
                                        stderr=self.slave, start_new_session=True, preexec_fn=take_terminal,
                                        env={**inherited, "TERM": "linux", "LC_ALL": "C.UTF-8", **(env or {})})

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def settings(self):
        return termios.tcgetattr(self.slave)

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def text(self):
        while select.select([self.master], [], [], 0.005)[0]:
            more = os.read(self.master, 1 << 16)
            self.raw += more
            self.stream.feed(more)
        return "\n".join(line.rstrip() for line in self.screen.display)

    def wait_for(self, pattern):
        """Gives the match."""
        try:
            return wait_until(lambda: re.search(pattern, self.text()), f"the screen shows {pattern}")
        except AssertionError:
            print(self.text())
            raise

    def wait_for_exit(self):
        wait_until(lambda: (self.text(), self.process.poll())[1] is not None, "the program exits")
        self.text()
        return self.process.wait(TIMEOUT)
