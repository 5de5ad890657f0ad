"""Processes as they are found in production: contained, upgraded, unprivileged, foreign, and large."""

import http.server
import json
import os
import shutil
import socket
import subprocess
import threading
import types
from pathlib import Path

import pytest

from harness import (AS_NOBODY, CPU, LIBRARIES, PSTACK, READING, SAMPLER, SCRATCH, TARGETS, Target, build, dump, finish,
                     for_anyone, functions, has_kernels_copy, is_subsequence, names, parse_folded, run, sample_at_least,
                     wait_until)

# Without these capabilities /proc/PID/map_files is closed, as it is in most containers.
WITHOUT_MAP_FILES = ["setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"]
# The numbers of the system calls that these functions make.
EPOLL_WAIT = {"x86_64": 232, "aarch64": 22}[CPU]


def innermost_child(target):
    pid = target.pid
    while children := Path(f"/proc/{pid}/task/{pid}/children").read_text():
        pid = int(children)
    wait_until(lambda: Path(f"/proc/{pid}/syscall").read_text().startswith(READING), "it blocks")
    return types.SimpleNamespace(pid=pid)


def assert_whole_chain(prefix, target, program=PSTACK):
    result = run(*prefix, program, "--json", "--source", target.pid)
    (thread,) = json.loads(result.stdout)["threads"]
    assert thread["complete"] and thread["gil"] == "held"
    assert is_subsequence(["produce", "callback", "outer"], names(thread))
    return thread, result.stderr


def has_extension_and_source(thread):
    return "through_c" in names(thread) and any("source" in frame
                                                for frame in thread["frames"] if frame["kind"] == "python")


@pytest.mark.needs("root", "unshare")
@pytest.mark.pythons("system", "conda-3.8")
def test_host_has_another_file_at_the_same_path(python, tmp_path):
    (tmp_path / "native.so").write_bytes(python.extension("-O0").read_bytes())
    script = f'mount --bind "{python.extension()}" "{tmp_path}/native.so" && "$@"; exit'
    wrapper = ["unshare", "--pid", "--mount", "--fork", "--kill-child", "sh", "-c", script, "sh"]
    with python.start("chain.py", "read", wrapper=wrapper, path=tmp_path) as outer:
        for prefix in [], WITHOUT_MAP_FILES:
            assert has_extension_and_source(assert_whole_chain(prefix, innermost_child(outer))[0])


@pytest.mark.needs("root", "unshare")
def test_user_pid_and_mount_namespaces_with_files_that_the_host_lacks(system_python, tmp_path):
    inside = tmp_path / "only inside"
    script = (f'mount -t tmpfs none {tmp_path} && mkdir "{inside}" && cd "{inside}" && '
              f'cp -L {system_python.path} {system_python.extension()} {TARGETS}/*.py . && ./python3 chain.py read')
    with Target("unshare", "--user", "--map-root-user", "--pid", "--mount", "--fork", "--kill-child", "sh", "-c",
                script) as outer:
        target = innermost_child(outer)
        assert not inside.exists()
        for prefix in [], WITHOUT_MAP_FILES:
            thread, notices = assert_whole_chain(prefix, target)
            assert has_extension_and_source(thread) and not notices
        # If the thread's id inside the namespace were not matched to its id outside, nobody would seem to hold the GIL.
        stacks = sample_at_least(10, target, "--mode", "gil", seconds=0.1, rate=1000)
    assert all("produce" in functions(stack) for stack in stacks)


@pytest.mark.needs("root", "unshare", "chroot")
def test_chroot_whose_links_lead_nowhere_outside(system_python, tmp_path):
    root = tmp_path / "root"
    shutil.copytree(TARGETS, root / "app")
    shutil.copy(system_python.extension(), root / "app")
    (root / "usr").mkdir()
    for name in "lib", "lib64":
        (root / name).symlink_to(f"usr/{name}")
    (tmp_path / "secret").write_text("secret\n" * 100)
    script = f"mount --bind /usr {root}/usr && exec chroot {root} env -C /app {system_python.path} chain.py read"
    with Target("unshare", "--mount", "sh", "-c", script).wait_until_blocked() as target:
        for prefix in [], WITHOUT_MAP_FILES:
            assert has_extension_and_source(assert_whole_chain(prefix, target)[0])
        for place in tmp_path / "secret", "../../secret", f"/proc/1/root{tmp_path}/secret":
            (root / "app/chain.py").unlink()
            (root / "app/chain.py").symlink_to(place)
            assert "secret" not in run(PSTACK, "--source", target.pid).stdout


@pytest.mark.needs("root", "setpriv")
@pytest.mark.parametrize("fate", ["deleted", "replaced"])
@pytest.mark.pythons("system", "conda-2.7", "conda-3.14")
def test_interpreter_and_libraries_gone_since_it_started(python, tmp_path, fate):
    home = tmp_path / "a path (with) spaces"
    home.mkdir()
    # The preloaded copy takes the place of libpython, where there is one.
    libpython = [line.split()[2] for line in run("ldd", python.path).stdout.split("\n") if "libpython" in line]
    copies = [Path(shutil.copy(path, home))
              for path in (python.path, python.extension(), LIBRARIES / "libc.so.6", *libpython)]
    (tmp_path / "link").symlink_to(home)
    env = {"PYTHONHOME": str(python.path.parents[1]),
           "LD_LIBRARY_PATH": f"{tmp_path}/link:{python.path.parents[1]}/lib"}
    with python.start("chain.py", "read", program=copies[0], path=home, env=env).wait_until_blocked() as target:
        before = dump(target, "--all-frames")["threads"][0]
        for path in copies:
            path.unlink()
            if fate == "replaced":
                shutil.copy("/bin/sh", path)
        thread, notices = assert_whole_chain([], target)
        assert "through_c" in names(thread) and not notices
        thread, notices = assert_whole_chain(WITHOUT_MAP_FILES, target)
        assert "libc.so.6 was deleted or replaced, so only the names that it exports are known" in notices
        after = json.loads(run(*WITHOUT_MAP_FILES, PSTACK, "--json", "--all-frames", target.pid).stdout)["threads"][0]
    assert {frame.get("pc") for frame in after["frames"]} == {frame.get("pc") for frame in before["frames"]}


@pytest.mark.needs("root", "setpriv")
def test_unprivileged_user_on_their_own_python(system_python):
    for_anyone(system_python.extension())
    script = for_anyone(TARGETS / "chain.py")
    for_anyone(TARGETS / "truth.py")
    with Target(*AS_NOBODY, "--pdeathsig=keep", system_python.path, script, "spin",
                cwd=SCRATCH).wait_until_spinning() as target:
        assert has_extension_and_source(assert_whole_chain(AS_NOBODY, target, for_anyone(PSTACK))[0])
        stacks = parse_folded(run(*AS_NOBODY, for_anyone(SAMPLER), "-p", target.pid, "-d", 0.3, "-f", "folded").stdout)
    assert stacks and all("produce" in functions(stack) for stack in stacks)


def swapped_libraries():
    return [build(f"lib{name}.so", "swapped.c", "-shared", "-fPIC", f"-DFUNCTION=in_{name}")
            for name in ("first", "second")]


@pytest.mark.needs("root", "setpriv")
def test_deleted_library_is_not_taken_for_the_next_with_its_inode(system_python, tmp_path):
    script = ("import _ctypes, ctypes, os, shutil, sys, time\n"
              "for name, original in zip(['first', 'second'], sys.argv[1:]):\n"
              "    library = ctypes.CDLL(shutil.copy(original, './plugin.so')); os.unlink('plugin.so')\n"
              "    end = time.process_time() + 0.3\n"
              "    while time.process_time() < end: library['in_' + name]()\n"
              "    _ctypes.dlclose(library._handle)")
    result = run(*WITHOUT_MAP_FILES, SAMPLER, "-f", "folded", "-r", 1000, "--", system_python.path, "-c", script,
                 *swapped_libraries(), cwd=tmp_path)
    assert {"in_first", "in_second"} <= {stack[-1] for stack in parse_folded(result.stdout)}


@pytest.mark.needs("root", "unshare", "setpriv")
def test_another_file_with_the_same_path_and_inode(system_python, tmp_path):
    script = ("import ctypes, os, shutil, sys\n"
              "def mount(original):\n"
              "    os.system(f'mount -t tmpfs none {sys.argv[1]}')\n"
              "    return shutil.copy(original, sys.argv[1] + '/l.so')\n"
              "library = ctypes.CDLL(mount(sys.argv[2])); mount(sys.argv[3]); print(flush=True)\n"
              "while True: library.in_first()")
    with Target("unshare", "--mount", system_python.path, "-c", script, tmp_path, *swapped_libraries()) as target:
        profile = run(*WITHOUT_MAP_FILES, SAMPLER, "-p", target.pid, "-d", 0.5, "-f", "folded").stdout
    assert "in_first" in profile and "in_second" not in profile


@pytest.mark.needs("musl-gcc")
@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
def test_musl(flags):
    with Target(build("waits", "waits.c", "-g", *flags, compiler="musl-gcc")).wait_until_blocked() as target:
        threads = sorted(dump(target)["threads"], key=lambda thread: target.tids().index(thread["tid"]))
    for thread, waiter in zip(threads, ["join", "read_input", "sleep_long", "lock", "wait_in_epoll"], strict=True):
        if waiter == "wait_in_epoll" and flags and CPU == "aarch64" and not has_kernels_copy():
            # Without pthread_cancel it waits in a leaf that has many callers, and a stop would end the wait.
            assert names(thread) == ["__syscall_cp_c", "<gap>"]
            continue
        assert is_subsequence([waiter, "main" if waiter == "join" else "run"], names(thread)), thread
        assert thread["complete"], thread


# A compiler, a program that writes a newline and pauses, and the name of the CPU in our message.
NARROW_PROGRAMS = {
    "x86_64": (["gcc", "-m32"],
               "mov $4, %eax; mov $1, %ebx; push $10; mov %esp, %ecx; mov $1, %edx; int $0x80;"
               "mov $29, %eax; int $0x80", "x86"),
    "aarch64": (["clang", "--target=armv7-linux-gnueabihf", "-fuse-ld=lld"],
                "mov r7, #4; mov r0, #1; mov r1, #10; push {r1}; mov r1, sp; mov r2, #1; svc #0; mov r7, #29; svc #0",
                "Arm"),
}


def test_32_bit_program_is_refused(tmp_path):
    compiler, code, family = NARROW_PROGRAMS[CPU]
    (tmp_path / "pause.s").write_text(f".globl _start\n_start: {code}\n")
    run(*compiler, "-nostdlib", "-static", "-o", tmp_path / "pause", tmp_path / "pause.s")
    try:
        target = Target(tmp_path / "pause")
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    with target:
        for command in [PSTACK], [SAMPLER, "-p"]:
            result = run(*command, target.pid, check=False)
            assert result.returncode == 1 and f"is not a 64-bit {family} program" in result.stderr


def test_5000_threads_with_1024_descriptors():
    limited = "prlimit", "--nofile=1024:1024"
    with Target(build("hazards", "hazards.c", "-pthread"), "crowd", "5000") as target:
        wait_until(lambda: all(target.proc("syscall", tid).startswith(f"{EPOLL_WAIT} ")
                               for tid in target.tids() if tid != target.pid), "they wait")
        threads = json.loads(run(*limited, PSTACK, "--json", target.pid).stdout)["threads"]
        assert len(threads) == 5001 and all(thread["complete"] and "wait_in_epoll" in names(thread)
                                            for thread in threads[1:])
        stacks = wait_until(lambda: parse_folded(run(*limited, SAMPLER, "-p", target.pid, "-d", 2, "--mode", "wall",
                                                     "-f", "folded").stdout), "a tick is whole")
        assert sum(count for stack, count in stacks.items() if "wait_in_epoll" in stack) % 5000 == 0
        assert len(target.tids()) == 5001


def test_a_family_shares_the_descriptors():
    program = build("hazards", "hazards.c", "-pthread")
    script = f"for each in 1 2 3 4; do setpriv --pdeathsig=kill {program} crowd 300 & done; wait"
    with Target("sh", "-c", script) as target:
        for _ in range(3):
            target.read_line()
        result = run("prlimit", "--nofile=1024:1024", SAMPLER, "-p", target.pid, "--subprocesses", "--mode", "wall",
                     "-r", 2, "-d", 2, "-f", "folded")
    assert len({stack[0] for stack in parse_folded(result.stdout) if "wait_in_epoll" in stack}) == 4
    assert "Too many" not in result.stderr


def test_silent_debuginfod_server_can_be_given_up(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server, Target(build("hazards", "hazards.c", "-pthread"), "crowd",
                                                                  "0") as target:
        env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}", "DEBUGINFOD_CACHE_PATH": str(tmp_path),
               "DEBUGINFOD_TIMEOUT": "3600"}
        with subprocess.Popen([SAMPLER, "-p", str(target.pid), "-d", "0.3"], env=env, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, encoding="utf-8") as sampler, server.accept()[0]:
            sampler.terminate()
            assert " spin " in finish(sampler)[0]


def test_debuginfod_only_when_asked_and_never_during_a_stop(tmp_path):
    build_id = "34" + "cd" * 19
    whole = build("hazards", "hazards.c", "-g", "-pthread", f"-Wl,--build-id=0x{build_id}")
    run("strip", "-o", tmp_path / "stripped", whole)
    tracers = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            tracers.append(target.status("TracerPid"))
            body = whole.read_bytes() if self.path == f"/buildid/{build_id}/debuginfo" else b""
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server, Target(tmp_path / "stripped", "crowd",
                                                                             "0") as target:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert "spin" not in run(PSTACK, target.wait_until_spinning().pid).stdout and not tracers
        for number, command in enumerate([[PSTACK], [PSTACK, "--no-cache"], [SAMPLER, "-d", 0.2, "-p"]]):
            env = {"PATH": os.environ["PATH"], "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
                   "DEBUGINFOD_CACHE_PATH": str(tmp_path / f"cache{number}")}
            assert " spin " in run(*command, target.pid, env=env).stdout
        server.shutdown()
    assert len(tracers) >= 3 and set(tracers) == {"0"}
