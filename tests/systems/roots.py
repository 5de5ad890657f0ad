"""A release of Debian, with its own compiler, libraries, Python and GDB, entered as the root directory."""

import shutil
import subprocess

import debian
from harness import BUILD, SOURCE
from matrix import CACHE

PACKAGES = """?essential mawk mount gcc g++ libc6-dev make libunwind-dev libdw-dev libelf-dev libiberty-dev liblzma-dev
    zlib1g-dev libzstd-dev liblz4-dev libncurses-dev libreadline-dev clang lld libbpf-dev libcmocka-dev libffi-dev
    libexpat1-dev gdb strace dwz xz-utils zstd lz4 python3-dev python3-pytest python3-pytest-xdist python3-pyte
    python3-jsonschema python3-gevent python3-numpy gdbserver libprotobuf-c-dev libjson-c-dev
    ?exact-name(binutils-gold)""".split()
# What the packages' install scripts would have linked.
ALTERNATIVES = {"awk": "mawk", "cc": "gcc", "c++": "g++"}


def finish_root(root):
    for directory in "source", "build", "mnt", "proc", "sys", "dev", "tmp", "var/tmp", "root":
        (root / directory).mkdir(exist_ok=True)
    for name, program in ALTERNATIVES.items():
        if not (root / "usr/bin" / name).is_symlink():
            (root / "usr/bin" / name).symlink_to(program)
    for name in "passwd", "group":
        shutil.copy(root / f"usr/share/base-passwd/{name}.master", root / "etc" / name)
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    (root / "etc/ld.so.conf.d/numpy.conf").write_text(f"/{debian.libraries()}/blas\n/{debian.libraries()}/lapack\n")
    subprocess.run(["chroot", root, "/sbin/ldconfig"], check=True)
    subprocess.run(["chroot", root, "/bin/sh", "-c", "/usr/bin/python3 -W ignore -m compileall -qq /usr/lib/python3*"])


class Root:
    source = "/source"
    build = "/build"
    configure_options = []
    make_arguments = ["CI=true", "all", "test-programs"]
    parts = "built", "static"

    def __init__(self, release):
        self.release = release
        self.name = f"Debian {release}"
        self.loads_plugin = release != "11"  # which has GDB 10
        self.root = CACHE / f"root-of-debian-{release}"
        self.build_on_host = BUILD / f"obj/systems/debian-{release}"

    def provide(self):
        return debian.provide(self.root, self.release, PACKAGES, finish_root)

    def command(self, *words):
        """Runs in the build directory. Words such as NAME=VALUE may come first."""
        return [SOURCE / "tests/systems/enter", self.root, SOURCE, self.build_on_host, *words]
