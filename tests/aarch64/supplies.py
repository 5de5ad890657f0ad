"""The Arm files that a guest needs: Debian's roots and kernels, and conda-forge's interpreters."""

import functools
import lzma
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import debian
import matrix
from harness import MAKE_ENV, SOURCE

CPU = "aarch64"
CACHE = matrix.CACHE / CPU
SYSROOT = CACHE / "sysroot-12"
# A guest's own cache of interpreters, which it sees at this path.
INTERPRETERS, INTERPRETERS_IN_GUEST = CACHE / "interpreters", Path("/cache")
MUSL = INTERPRETERS / "musl"
MUSL_TRIPLET = f"{CPU}-linux-musl"
HERE = SOURCE / "tests/aarch64"

LIBRARY_PACKAGES = """libc6-dev libunwind-dev libdw-dev libelf-dev libiberty-dev liblzma-dev zlib1g-dev libzstd-dev
    liblz4-dev libncurses-dev libreadline-dev libbpf-dev libbz2-dev libprotobuf-c-dev libjson-c-dev libcmocka-dev
    libffi-dev libexpat1-dev""".split()
GUEST_PACKAGES = """?essential mawk mount busybox-static iproute2 binutils gdb gdbserver strace dwz xz-utils zstd lz4
    libpython3-dev python3-pytest python3-pyte python3-jsonschema python3-gevent python3-numpy pypy3
    pypy3-dev libgomp1""".split()
KERNEL_PACKAGES = {"12": "linux-image-arm64", "13": "linux-image-arm64-16k"}
# In the order in which they are loaded. Not every kernel has each as a module.
MODULES = "virtio_mmio netfs fscache 9pnet 9pnet_virtio 9p unix_diag inet_diag tcp_diag udp_diag overlay veth".split()
MOUNT_POINTS = "source build cache exchange proc sys dev tmp var/tmp root run".split()
COMPILERS = "cc", "gcc", "g++", "clang", "clang++", "ld.lld"
# Their roots, by version. No build of conda-forge's has the JIT on Arm.
PYTHONS_OF_SID = {"3.14": "python-3.14-of-debian-sid", "3.15": "python-of-debian-sid"}


def make_links_relative(root):
    for path in (root / debian.libraries(CPU)).iterdir():
        if path.is_symlink() and path.readlink().is_absolute():
            target = path.readlink().relative_to("/")
            path.unlink()
            path.symlink_to(Path("../../..") / target)


def compile_bytecode(root):
    """A guest would take minutes. The host's interpreter of the same version writes the same files."""
    for directory in root.glob("usr/lib/python3.*"):
        python = matrix.CACHE / f"conda-{directory.name.removeprefix('python')}/bin/python"
        if python.exists() and (directory / "os.py").exists():
            subprocess.run([python, "-W", "ignore", "-m", "compileall", "-qq", "-j0", "-x", "/tests?/", "-s", root,
                            "-p", "/", directory, *root.glob("usr/lib/python3/dist-packages")])


def keep_only_needed_modules(root):
    (root / "boot/modules").mkdir()
    for number, name in enumerate(MODULES):
        for path in root.glob(f"usr/lib/modules/**/{name}.ko*"):
            module = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
            (root / f"boot/modules/{number:02}-{name}.ko").write_bytes(module)
    shutil.rmtree(root / "usr/lib/modules")


def finish_root(root):
    for directory in MOUNT_POINTS:
        (root / directory).mkdir(exist_ok=True)
    # What the packages' install scripts would have done.
    (root / "usr/bin/awk").symlink_to("mawk")
    for name in "blas", "lapack":
        (root / debian.libraries(CPU) / f"lib{name}.so.3").symlink_to(f"{name}/lib{name}.so.3")
    for name in "passwd", "group":
        shutil.copy(root / f"usr/share/base-passwd/{name}.master", root / "etc" / name)
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    (root / "usr/local/bin").mkdir(parents=True)
    for name in COMPILERS:
        (root / "usr/local/bin" / name).symlink_to("/source/tests/aarch64/compile-on-host")
    make_links_relative(root)
    keep_only_needed_modules(root)
    compile_bytecode(root)


def provide_sysroot():
    """Of the oldest release, so that what is linked against it runs in every guest."""
    return debian.provide(SYSROOT, "12", ["base-files", *LIBRARY_PACKAGES], make_links_relative, CPU, with_records=True)


def root_of(release):
    return CACHE / f"debian-{release}"


def provide_root(release):
    packages = [*GUEST_PACKAGES, *LIBRARY_PACKAGES, KERNEL_PACKAGES[release]]
    return debian.provide(root_of(release), release, packages, finish_root, CPU)


def finish_python_of_sid(version, root):
    (root / "usr/bin/python3").symlink_to(f"python{version}")
    matrix.make_python_run_in_place(root, INTERPRETERS_IN_GUEST / root.name, CPU)
    compile_bytecode(root)


def finish_musl(root):
    """The package brings a compiler that runs on Arm, which is of no use here."""
    kept = root.with_name(f"{root.name}-kept")
    kept.mkdir()
    for directory in "lib", "include":
        (root / "usr" / directory / MUSL_TRIPLET).rename(kept / directory)
    shutil.rmtree(root)
    kept.rename(root)
    (root / f"lib/ld-musl-{CPU}.so.1").symlink_to("libc.so")
    (root / "bin").mkdir()
    (root / "bin/musl-gcc").symlink_to("/source/tests/aarch64/compile-on-host")


def provide_interpreters():
    """A test whose interpreter could not be had is skipped."""
    INTERPRETERS.mkdir(parents=True, exist_ok=True)
    debian.provide(MUSL, "12", ["musl-dev"], finish_musl, CPU)
    for version, name in PYTHONS_OF_SID.items() if shutil.which("patchelf") else ():
        debian.provide(INTERPRETERS / name, "sid", [f"python{version}", f"libpython{version}-dev"],
                       functools.partial(finish_python_of_sid, version), CPU)
    for version in matrix.conda_versions(CPU) if shutil.which("micromamba") else ():
        prefix = INTERPRETERS / f"conda-{version}"
        matrix.install(prefix, prefix / "bin/python", "--platform=linux-aarch64", "--no-pyc",
                       f"--relocate-prefix={INTERPRETERS_IN_GUEST / prefix.name}", matrix.conda_spec(version))


def provide_large_page_kernel():
    """Debian has no kernel with pages of 64 kB, so one is built from its source. None if that fails."""
    image = CACHE / "linux-64k"
    if image.exists():
        return image
    if missing := [name for name in ("flex", "bison", "bc") if not shutil.which(name)]:
        print("building a kernel needs", *missing, file=sys.stderr)
        return None
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        directory = Path(name)
        if not debian.provide(directory / "package", "13", ["linux-source"], lambda root: None, CPU):
            return None
        print(f"building {image}", flush=True)
        (archive,) = directory.glob("package/usr/src/linux-source-*.tar.xz")
        subprocess.run(["tar", "-xf", archive, "-C", directory], check=True)
        source = directory / re.sub(r"\.tar\.xz$", "", archive.name)
        make = ["make", "-s", "-C", source, "ARCH=arm64", f"CROSS_COMPILE={CPU}-linux-gnu-"]
        for goals in [f"KCONFIG_ALLCONFIG={HERE}/linux-64k.config", "allnoconfig"], [f"-j{os.cpu_count()}", "Image"]:
            subprocess.run([*make, *goals], check=True, env=MAKE_ENV)
        shutil.move(source / "arch/arm64/boot/Image", image)
    return image
