"""What the usual suite can afford to check of other systems; `make check-systems` builds and runs on them."""

import re
from pathlib import Path

import pytest

import matrix
from harness import (CPU, MAKE_ENV, SOURCE, Target, build, dump, functions, is_subsequence, names, only, run,
                     share_of_samples)

HEADERS = Path("/usr/include")
LIBRARY_HEADERS = ("zlib.h zconf.h lzma* zstd* lz4* gelf.h libelf.h dwarf.h elfutils libiberty curses.h ncurses* "
                   "term.h unctrl.h readline protobuf-c json-c libunwind* */libunwind*").split()
LIBRARIES = (f"z lzma zstd lz4 elf dw iberty unwind-ptrace unwind-{CPU} ncursesw tinfo readline protobuf-c "
             "json-c").split()
KERNEL_HEADERS = ["linux", "asm-generic", f"{CPU}-linux-gnu/asm"]


def link_headers(directory, patterns):
    directory.mkdir(parents=True, exist_ok=True)
    for pattern in patterns:
        for header in HEADERS.glob(pattern):
            if not (directory / header.name).exists():
                (directory / header.name).symlink_to(header)


def check_syntax(directory, compiler):
    """Our libraries are not built for this compiler, so configure gets empty ones, and no object is written."""
    for name in LIBRARIES:
        (directory / f"lib{name}.a").write_text("!<arch>\n")
    run(SOURCE / "configure", f"CC={compiler}", f"CPPFLAGS=-isystem {directory}/include", "--without-bpf",
        f"LDFLAGS=-L{directory} -Wl,--unresolved-symbols=ignore-all", cwd=directory)
    run("make", "-j2", "objects", "CI=true", "CFLAGS=-fsyntax-only", cwd=directory, env=MAKE_ENV)


@pytest.mark.needs("make", "glibc-2.17")
def test_source_compiles_with_glibc_2_17_and_old_kernel_headers(tmp_path):
    link_headers(tmp_path / "include", LIBRARY_HEADERS)
    check_syntax(tmp_path, f"gcc --sysroot={matrix.OLD_GLIBC}")
    assert "-DLACKS_REALLOCARRAY" in (tmp_path / "Makefile").read_text()


@pytest.mark.needs("make", "musl-gcc")
def test_source_compiles_with_musl(tmp_path):
    link_headers(tmp_path / "include", LIBRARY_HEADERS + KERNEL_HEADERS)
    refusal = run(SOURCE / "configure", "CC=musl-gcc", f"CPPFLAGS=-isystem {tmp_path}/include", cwd=tmp_path,
                  check=False)
    assert refusal.returncode != 0 and "sys/queue.h is missing (on Alpine: bsd-compat-headers)" in refusal.stderr
    link_headers(tmp_path / "include/sys", [f"{CPU}-linux-gnu/sys/queue.h"])
    check_syntax(tmp_path, "musl-gcc")
    assert "-DLACKS_MALLOPT" in (tmp_path / "Makefile").read_text()


def test_numbers_for_old_headers_are_the_kernels(tmp_path):
    text = "".join((SOURCE / "compat" / name).read_text() for name in ("compat.h", f"{CPU}.h"))
    numbers = re.findall(r"#define SYS_(\w+) (\d+)", text)
    checks = [f'_Static_assert(__NR_{name} == {number}, "{name}");' for name, number in numbers]
    (tmp_path / "numbers.c").write_text("\n".join(["#include <asm/unistd.h>", *checks, ""]))
    assert checks and run("gcc", "-fsyntax-only", tmp_path / "numbers.c").stderr == ""


@pytest.mark.needs("make")
def test_configure_names_the_least_version_of_what_is_too_old(tmp_path):
    (tmp_path / "elfutils").mkdir()
    (tmp_path / "elfutils/libdw.h").write_text("void *dwarf_begin(int, int);\n")
    (tmp_path / "zstd.h").write_text("void *ZSTD_createDStream(void);\n")
    refusal = run(SOURCE / "configure", f"CPPFLAGS=-I{tmp_path}", "--without-bpf", cwd=tmp_path, check=False)
    assert refusal.returncode != 0 and "The least that will do: zstd 1.4, libdw 0.171.\n" in refusal.stderr

    (tmp_path / "features.h").write_text("#include_next <features.h>\n#undef __GLIBC_MINOR__\n"
                                         "#define __GLIBC_MINOR__ 12\n")
    refusal = run(SOURCE / "configure", f"CPPFLAGS=-I{tmp_path}", cwd=tmp_path, check=False)
    assert refusal.returncode != 0 and "needs glibc 2.17 or later, or musl" in refusal.stderr


def test_c_frames_on_a_newer_glibc_equal_its_backtrace(newer_libc):
    with Target(build("stacks", "stacks.c", "-pthread", *newer_libc), "thread-altstack", "read") as target:
        assert f"{matrix.CACHE}/python-of-debian-" in target.proc("maps")
        main, worker = dump(target.wait_until_blocked(), "--all-frames")["threads"]
    pcs = [frame["pc"] for frame in worker["frames"][names(worker).index("leaf") + 1:]]
    assert main["complete"] and worker["complete"] and pcs == target.greeting.split()[1:]


@pytest.mark.pythons(*matrix.NEWER_DEBIANS)
def test_python_of_a_newer_debian_is_dumped_and_sampled(python):
    chain = ["native_stay", "descend", "native_call", "descend", "<module>"]
    with python.start("deep.py", 1, "poll", "main").wait_until_blocked() as target:
        (thread,) = dump(target)["threads"]
    assert thread["complete"] and is_subsequence(chain, names(thread)) and len(only(thread, "python")) == 3
    with python.start("deep.py", 1, "spin", "main").wait_until_spinning() as target:
        assert share_of_samples(target, lambda stack: is_subsequence(chain, functions(stack)[::-1]), count=500) > 0.99
