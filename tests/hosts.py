"""Hosts of a test's own. Each has its own name, process ids and network, in which there is only the loopback."""

import contextlib
from pathlib import Path

from harness import Target, run

# As the first process it adopts orphans, and they all end with it.
INIT = 'hostname "$0" && ip link set lo up && echo && read -r line'


class Host(contextlib.ExitStack):
    """Needs root. Files are shared with the machine."""

    def __init__(self, name):
        super().__init__()
        self.name = name
        init = Target("unshare", "--pid", "--mount-proc", "--uts", "--ipc", "--net", "--kill-child", "sh", "-c", INIT,
                      name)
        self.first = init
        (first,) = Path(f"/proc/{init.pid}/task/{init.pid}/children").read_text().split()
        self.wrapper = ["nsenter", "--target", first, "--pid", "--mount", "--uts", "--ipc", "--net", "--wd=."]

    def __exit__(self, *exception):
        self.first.close()
        return super().__exit__(*exception)

    def start(self, *command, **options):
        """A target whose `pid` is that of nsenter, outside. It ends with the host."""
        return self.enter_context(Target(*self.wrapper, *command, **options))

    def run(self, *command, **options):
        return run(*self.wrapper, *command, **options)
