#!/usr/bin/env python3
"""Boots an Arm system under qemu, with no network, and runs a command there as root.

The guest has the source at /source, the Arm build at /build, and its interpreters at /cache.
"""

import argparse
import contextlib
import dataclasses
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import compilers
import supplies
from harness import BUILD, SOURCE, TIMEOUT

ARM_BUILD = BUILD / "obj/aarch64"
# qemu's own way of signing is several times quicker than Arm's.
SIGNING_CPU = "max,pauth-impdef=on,sve=off"
POLL_SECONDS = 0.02
MEMORY = "4G"
# The clock counts instructions, at 2 ns each. So the host's load changes no timing in the guest, and an interrupt can
# come at any instruction. qemu can then run only one CPU at a time.
COUNTED_TIME = "-smp", "1", "-icount", "shift=1"
TWO_CPUS = "-smp", "2"
ENVIRONMENT = {"MIXEDFRAMES_BUILD": "/build", "MIXEDFRAMES_CACHE": supplies.INTERPRETERS_IN_GUEST,
               "MIXEDFRAMES_TIMEOUT": TIMEOUT, "PYTHONPATH": "/source/tests", "DEBUGINFOD_URLS": "",
               "MIXEDFRAMES_GUEST": 1}


@dataclasses.dataclass
class Guest:
    title: str
    release: str
    cpu: str
    timing: tuple
    compiler_flags: tuple = ()
    has_own_kernel: bool = False

    @property
    def root(self):
        return supplies.root_of(self.release)

    def provide(self):
        return supplies.provide_root(self.release) and self.kernel()

    def kernel(self):
        return supplies.provide_large_page_kernel() if self.has_own_kernel else next(self.root.glob("boot/vmlinuz-*"))

    def write_initrd(self, directory):
        files = directory / "initrd-files"
        files.mkdir()
        modules = [] if self.has_own_kernel else self.root.glob("boot/modules/*")
        for path in supplies.HERE / "init", self.root / "bin/busybox", *modules:
            shutil.copy(path, files)
        subprocess.run("ls | cpio --quiet -o -H newc >../initrd", shell=True, cwd=files, check=True)
        return directory / "initrd"

    def qemu_command(self, exchange, shares):
        command = ["qemu-system-aarch64", "-M", "virt", "-cpu", self.cpu, *self.timing, "-m", MEMORY,
                   "-nic", "none", "-display", "none", "-monitor", "none", "-serial", "stdio", "-no-reboot",
                   "-kernel", self.kernel(), "-initrd", self.write_initrd(exchange),
                   "-append", "loglevel=0 panic=-1 mitigations=off init_on_alloc=0 cryptomgr.notests"]
        for tag, path in shares.items():
            access = "" if tag in ("build", "exchange") else ",readonly=on"
            escaped = str(path).replace(",", ",,")
            command += ["-fsdev", f"local,id={tag},path={escaped},security_model=none,multidevs=remap{access}",
                        "-device", f"virtio-9p-device,fsdev={tag},mount_tag={tag}"]
        return ["setpriv", "--pdeathsig=KILL", *command]

    def run(self, command, output=None):
        """Gives the command's exit status, or None if the guest ended without one."""
        for directory in ARM_BUILD, supplies.INTERPRETERS:
            directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="mixedframes-guest-") as name:
            exchange = Path(name)
            settings = [f"{variable}={value}" for variable, value in ENVIRONMENT.items()]
            (exchange / "job").write_text(f"exec env {shlex.join([*settings, *command])}")
            shares = {"source": SOURCE, "build": ARM_BUILD, "cache": supplies.INTERPRETERS}
            places = {f"/{tag}": path for tag, path in shares.items()}
            with subprocess.Popen(self.qemu_command(exchange, {**shares, "root": self.root, "exchange": exchange}),
                                  stdin=subprocess.DEVNULL, stdout=output) as qemu:
                while qemu.poll() is None:
                    for words in exchange.glob("compile-*/words"):
                        compilers.answer(words.parent, self.root, places, self.compiler_flags)
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        qemu.wait(POLL_SECONDS)
            status = exchange / "status"
            return int(status.read_text()) if status.exists() else None


# Debian 13 builds its own packages so.
SIGNING = "-mbranch-protection=standard",
GUESTS = {
    "12": Guest("Debian 12, pages of 4 kB", "12", "neoverse-n1", COUNTED_TIME),
    "13": Guest("Debian 13, pages of 16 kB", "13", SIGNING_CPU, COUNTED_TIME, SIGNING),
    "smp": Guest("Debian 12, two CPUs", "12", "neoverse-n1", TWO_CPUS),
    "64k": Guest("Debian 13, pages of 64 kB", "13", SIGNING_CPU, COUNTED_TIME, SIGNING, has_own_kernel=True),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("guest", choices=GUESTS)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    guest = GUESTS[options.guest]
    status = guest.run(options.command) if supplies.provide_sysroot() and guest.provide() else None
    sys.exit("the guest did not finish the command" if status is None else status)


if __name__ == "__main__":
    main()
