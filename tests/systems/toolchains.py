"""Another C library for our own programs. The tests, and their targets, are the host's."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import debian
import matrix
from harness import BUILD, CPU, SOURCE

SOURCE_PACKAGES = ("zlib", "xz-utils", "libzstd", "lz4", "libiberty", "libunwind", "ncurses", "elfutils", "protobuf-c",
                   "json-c")
TOOLS = ["walks", "dump_twice", "line_rows", *["x86_64_lengths"] * (CPU == "x86_64")]


class Toolchain:
    source = SOURCE
    parts = "built",
    loads_plugin = False  # the host's GDB has the host's C library
    make_arguments = ["all", *(f"obj/tests/tools/{name}" for name in TOOLS)]

    def __init__(self, name):
        self.name = name
        self.libraries = matrix.CACHE / f"libraries-for-{name}"
        self.build = self.build_on_host = BUILD / f"obj/systems/{name}"
        self.configure_options = [f"CC={self.compiler()}", f"CPPFLAGS=-isystem {self.libraries}/include",
                                  f"LDFLAGS=-L{self.libraries}/lib", "LIBS=-lunwind", "--without-readline",
                                  "--without-bpf"]

    def provide(self):
        if not self.is_installed():
            print(f"{self.name} is missing; ./bootstrap --tests installs it", file=sys.stderr)
            return False
        marker = self.libraries / ".complete"
        if not marker.exists() or marker.read_text().split() != list(SOURCE_PACKAGES):
            print(f"building libraries into {self.libraries}", flush=True)
            shutil.rmtree(self.libraries, ignore_errors=True)
            try:
                self.build_libraries()
            except debian.Unavailable as error:
                print(f"could not build the libraries for {self.name}: {error}", file=sys.stderr)
                return False
            marker.write_text("\n".join(SOURCE_PACKAGES))
        return True

    def build_libraries(self):
        with tempfile.TemporaryDirectory() as sources:
            debian.unpack_sources("12", SOURCE_PACKAGES, sources)
            self.add_headers(self.libraries / "include")
            result = subprocess.run([SOURCE / "tests/systems/build-libraries", sources, self.libraries], text=True,
                                    env={"PATH": os.environ["PATH"], "CC": self.compiler()}, capture_output=True)
        if result.returncode:
            raise debian.Unavailable(result.stderr)

    def add_headers(self, directory):
        pass

    def command(self, *words):
        return ["env", "-u", "CI", "-u", "MAKEFLAGS", "-C", self.build, *words]


class Musl(Toolchain):
    def compiler(self):
        return "musl-gcc"

    def is_installed(self):
        return shutil.which("musl-gcc")

    def add_headers(self, directory):
        """Those that a distribution of musl has in other packages."""
        (directory / "sys").mkdir(parents=True)
        for name in "linux", "asm-generic", f"{CPU}-linux-gnu/asm":
            (directory / Path(name).name).symlink_to(f"/usr/include/{name}")
        (directory / "sys/queue.h").symlink_to(f"/usr/include/{CPU}-linux-gnu/sys/queue.h")


class OldGlibc(Toolchain):
    """The programs run on it too."""

    def compiler(self):
        root = matrix.OLD_GLIBC
        return shlex.join(["gcc", f"--sysroot={root}", f"-B{root}/usr/lib64", f"-B{root}/lib64",
                           f"-Wl,--dynamic-linker={root}/lib64/{debian.LOADERS[CPU]},-rpath,{root}/lib64"])

    def is_installed(self):
        return matrix.OLD_GLIBC.exists()
