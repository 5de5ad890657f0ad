"""Configuring, building and installing, as a packager would.

A build is dear, and test processes share none, so each of the two tests that compile covers several variants.
"""

import re
import shlex
import shutil
import tarfile

import pytest

from harness import BUILD, CPU, MAKE_ENV, SOURCE, Target, build, functions, is_subsequence, parse_folded, run, run_gdb
from matrix import LIBUNWINDS

ENV = {**MAKE_ENV, "CI": "true"}  # which makes warnings errors
LIBUNWIND_1_8 = LIBUNWINDS["1.8"]
IS_CHECKOUT = (SOURCE / ".git").exists()
NO_NATIVE_FRAMES = "native frames are unavailable"
MIXED_STACK = ["native_stay", "descend", "native_call", "descend", "<module>"]
PYTHON_STACK = ["descend", "descend", "<module>"]
pytestmark = pytest.mark.needs("make")


def make(directory, *arguments, **options):
    return run("make", "-j4", *arguments, cwd=directory, env=ENV, **options).stdout


def files_under(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


def make_tarball(build_directory, destination):
    """Gives the directory that it unpacks to."""
    make(build_directory, "dist")
    (tarball,) = build_directory.glob("mixedframes-*.tar.gz")
    destination.mkdir()
    run("tar", "-xf", tarball, "-C", destination)
    with tarfile.open(tarball) as archive:
        assert {(member.uid, member.gid) for member in archive} == {(0, 0)}
    (source,) = destination.iterdir()
    assert tarball.name == f"{source.name}.tar.gz"
    return source


def unpacked_tarball(directory):
    packing = directory / "packing"
    packing.mkdir()
    run(SOURCE / "configure", cwd=packing)
    return make_tarball(packing, directory / "unpacked")


def copy_of_checkout(directory, *also):
    """The files that git tracks, as they are now, committed or not. `also` has options of `git ls-files`."""
    copy = directory / "checkout"
    for name in run("git", "ls-files", "-z", "--cached", *also, cwd=SOURCE).stdout.split("\0"):
        if (SOURCE / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SOURCE / name, copy / name)
    return copy


def libraries_of(program):
    return run("ldd", program).stdout


def build_example(prefix, directory, sysroot=""):
    """From nothing but what is installed, as docs/library.md does."""
    env = {**ENV, "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "PKG_CONFIG_SYSROOT_DIR": str(sysroot)}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "mixedframes", env=env).stdout)
    version = run("pkg-config", "--modversion", "mixedframes", env=env).stdout
    assert run(prefix / "bin/pstack-mixed", "--version").stdout.endswith(f" {version}")
    run("cc", "-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror", "-o", directory / "example",
        prefix / "share/doc/mixedframes/example.c", *flags, f"-Wl,-rpath,{prefix}/lib")
    return directory / "example"


def views_of(target, prefix, example):
    """What each installed front end makes of the target: its functions, innermost first, and its messages."""
    dump = run(prefix / "bin/pstack-mixed", target.pid)
    yield re.findall(r"^  (?:py|c) +(\S+)", dump.stdout, re.M), dump.stderr
    profile = run(prefix / "bin/poorman-sample", "-p", target.pid, "-d", 0.2, "--mode", "wall", "-f", "folded")
    (stack,) = parse_folded(profile.stdout)
    yield functions(stack)[::-1], profile.stderr
    printed = run(example, target.pid)
    yield re.findall(r"^  .. (\S+)", printed.stdout, re.M), printed.stderr


def backtrace(prefix, *arguments):
    return run_gdb("gdb", arguments, f"source {prefix}/share/mixedframes/mixedframes", "bt", plugin=False)[1]


def test_configure_names_the_missing_package(tmp_path):
    (tmp_path / "libunwind-ptrace.h").write_text("#error not installed\n")
    result = run(SOURCE / "configure", f"CPPFLAGS=-I{tmp_path}", cwd=tmp_path, check=False)
    assert result.returncode != 0 and "missing packages: libunwind-dev (on Fedora" in result.stderr


@pytest.mark.needs("clang", "ld.lld")
def test_configure_refuses_a_cpu_without_a_port(tmp_path):
    result = run(SOURCE / "configure", f"--build={CPU}-linux-gnu", "--host=riscv64-linux-gnu",
                 "CC=clang --target=riscv64-linux-gnu -fuse-ld=lld -nostdlib -mno-relax", cwd=tmp_path, check=False)
    assert result.returncode != 0 and "on one of these CPUs: aarch64 x86_64\n" in result.stderr


def test_configure_refuses_a_compiler_for_another_cpu_than_the_hosts(tmp_path):
    result = run(SOURCE / "configure", "--host=riscv64-linux-gnu", "CC=gcc", cwd=tmp_path, check=False)
    assert result.returncode != 0 and f"gcc compiles for {CPU}; install riscv64-linux-gnu-gcc" in result.stderr


@pytest.mark.skipif(not IS_CHECKOUT, reason="this is not a git checkout")
def test_tarball_holds_just_what_git_does(tmp_path):
    source = copy_of_checkout(tmp_path)
    tracked = files_under(source)
    run("./configure", cwd=source)
    (source / "tests/__pycache__").mkdir()
    (source / "tests/__pycache__/harness.pyc").touch()
    assert files_under(make_tarball(source, tmp_path / "unpacked")) == tracked


@pytest.mark.needs("gdb", "clang", "pkg-config", "libunwind-1.8")
def test_tarball_built_out_of_tree_with_clang_and_libunwind_1_8_and_staged(tmp_path, system_python):
    source = unpacked_tarball(tmp_path)
    objects = tmp_path / "objects"
    objects.mkdir()
    run(source / "configure", "--prefix=/opt/m&f", "CC=clang", "CFLAGS=-O0", f"CPPFLAGS=-I{LIBUNWIND_1_8}/include",
        f"LDFLAGS=-L{LIBUNWIND_1_8}/lib -Wl,-rpath,{LIBUNWIND_1_8}/lib", cwd=objects)
    staged = tmp_path / "staged root"
    make(objects, "install", f"DESTDIR={staged}", umask=0o077)
    assert " -c " not in make(objects, "-n")
    rebuilt = make(objects, "-n", "-W", source / "remote/unwind/learning.h")
    assert "-o obj/remote/unwind/walker.o" in rebuilt
    assert "-o obj/remote/base/map.o" not in rebuilt
    assert files_under(make_tarball(objects, tmp_path / "again")) == files_under(source)

    root = shutil.copytree(staged, tmp_path / "root", symlinks=True)
    make(objects, "uninstall", f"DESTDIR={staged}")
    assert not files_under(staged) and not list(staged.rglob("mixedframes"))
    shutil.rmtree(source)
    shutil.rmtree(objects)

    prefix = root / "opt/m&f"
    assert all(path.stat().st_mode & 0o004 for path in prefix.rglob("*"))
    assert "/opt/m&f/share/doc/mixedframes/" in (prefix / "share/man/man1/pstack-mixed.1").read_text()
    assert f"{LIBUNWIND_1_8}/lib/libunwind-{CPU}.so" in libraries_of(prefix / "bin/pstack-mixed")
    exported = run("nm", "-D", "--defined-only", "-j", prefix / "lib/libmixedframes.so").stdout.split()
    assert set(exported) == set(re.findall(r"\b(mf_\w+)\(", (prefix / "include/mixedframes.h").read_text()))

    example = build_example(prefix, tmp_path, sysroot=root)
    with system_python.start("deep.py", 1, "poll", "main").wait_until_blocked() as target:
        for stack, messages in views_of(target, prefix, example):
            assert is_subsequence(MIXED_STACK, stack) and NO_NATIVE_FRAMES not in messages
        assert re.search("(?s)" + ".*".join(MIXED_STACK), backtrace(prefix, "-p", target.pid))
        cached, direct = (run(prefix / "bin/pstack-mixed", "--all-frames", *options, target.stop().pid).stdout
                          for options in ([], ["--no-cache"]))
        assert cached == direct and " _start " in direct


@pytest.mark.needs("gdb", "pkg-config")
def test_checkout_built_in_place_with_gcc_and_without_the_optional_libraries(tmp_path, system_python):
    source = copy_of_checkout(tmp_path, "--others", "--exclude-standard") if IS_CHECKOUT else unpacked_tarball(tmp_path)
    absent = tmp_path / "absent"
    for header in "libunwind.h", "libunwind-ptrace.h", "readline/readline.h", "bpf/libbpf.h":
        (absent / header).parent.mkdir(parents=True, exist_ok=True)
        (absent / header).write_text("#error not installed\n")
    run("./configure", "--without-libunwind", "--without-readline", "--without-bpf", "CC=gcc", "CFLAGS=-O0",
        f"CPPFLAGS=-I{absent}", cwd=source)
    prefix = tmp_path / "prefix"
    make(source, "install", f"prefix={prefix}")
    shutil.rmtree(source)

    pstack = prefix / "bin/pstack-mixed"
    for binary in pstack, prefix / "bin/poorman-sample", prefix / "lib/libmixedframes.so":
        assert not re.search(r"lib(unwind|readline|bpf)\S*\.so", libraries_of(binary))
    example = build_example(prefix, tmp_path)
    with system_python.start("deep.py", 1, "poll", "main").wait_until_blocked() as target:
        for stack, messages in views_of(target, prefix, example):
            assert stack == PYTHON_STACK and messages.count(NO_NATIVE_FRAMES) == 1
        assert not run(pstack, "--python-only", target.pid).stderr
        assert "depth = 0" in run(pstack, "-i", target.pid, input="locals\n").stdout
        for option in "--all-frames", "--no-cache":
            refusal = run(pstack, option, target.pid, check=False)
            assert refusal.returncode == 2 and option in refusal.stderr and NO_NATIVE_FRAMES in refusal.stderr
        refusal = run(pstack, "--capture", "kernel", target.pid, check=False)
        assert refusal.returncode == 1 and "install clang and libbpf" in refusal.stderr
        assert "ptrace" in run(prefix / "bin/poorman-sample", "-p", target.pid, "-d", 0.1, "--mode", "wall").stdout
        shown = backtrace(prefix, "-p", target.pid, "-ex", f"gcore {tmp_path}/core")
        assert re.search(rf"(?s){NO_NATIVE_FRAMES}.*native_stay.*native_call.*\[gap\].*" + ".*".join(PYTHON_STACK),
                         shown)
    from_core = run(pstack, "--core", tmp_path / "core")
    assert re.findall(r"^  \w+ +(\S+)", from_core.stdout, re.M) == PYTHON_STACK and NO_NATIVE_FRAMES in from_core.stderr
    with Target(build("stacks", "stacks.c", "-pthread"), "plain", "poll") as target:
        refusal = run(pstack, target.pid, check=False)
        assert refusal.returncode == 1 and "runs no Python" in refusal.stderr and "leave out" not in refusal.stderr


def test_demo():
    output = run("make", "-s", "demo", cwd=BUILD, env=ENV).stdout
    assert re.search(r"\$ pstack-mixed \d+\n(.*\n)+  py  .*serve.py", output)
    assert re.search(r"\$ poorman-sample .*\n(.*\n)+  py  .*score .*\n  c   tally_words .*\n  py  serve ", output)
