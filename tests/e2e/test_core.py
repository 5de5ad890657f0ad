"""pstack-mixed --core."""

import json
import os
import random
import re
import shutil
import signal
import subprocess

import pytest

from harness import CPU, PSTACK, Target, build, dump, dumping_core_in, line_of, names, only, run, wait_for_core

pytestmark = [pytest.mark.kernel_cores, pytest.mark.needs("prlimit")]
ELF_MACHINES = {"x86_64": 62, "aarch64": 183}
MACHINE_IN_HEADER = 18


def read_core(core, *options):
    result = run(PSTACK, "--json", "--core", core, *options)
    return json.loads(result.stdout), result.stderr


def crash_python(python, directory, gigabytes=0):
    with python.start("crash.py", gigabytes, wrapper=dumping_core_in(directory)) as target:
        target.process.stdin.write(b"\n")
        return wait_for_core(target, directory), target.pid


@pytest.mark.pythons("system", "conda-3.7", "conda-3.14t", "pypy-3.9")
def test_crashing_thread_comes_first(python, tmp_path):
    core, pid = crash_python(python, tmp_path)
    process, notices = read_core(core)
    crashed, main = process["threads"]
    assert not notices and process["pid"] == main["tid"] == pid and crashed["complete"] and main["complete"]
    assert (crashed["signal"], crashed["fault_address"]) == ("SIGSEGV", "0x1234") and "signal" not in main
    assert ("crash", line_of("crash.py", "line: crash")) in [(frame["function"], frame["line"])
                                                             for frame in only(crashed, "python")]
    assert names(main)[-1] == "<module>" and (python.pypy_release or crashed["name"] == "doomed")
    assert f"\nThread {crashed['tid']}" in (text := run(PSTACK, "--core", core).stdout)
    assert ": got SIGSEGV at address 0x1234" in text.split("\n")[2]
    assert [thread["tid"] for thread in read_core(core, "--thread", pid)[0]["threads"]] == [pid]


@pytest.fixture
def aborted(tmp_path):
    """The core of a C program in tmp_path/bin, and the stack that the process had."""
    (tmp_path / "bin").mkdir()
    program = shutil.copy(build("stacks", "stacks.c", "-g", "-pthread"), tmp_path / "bin")
    with Target(*dumping_core_in(tmp_path), program, "plain", "read").wait_until_blocked() as target:
        # On Arm, any signal sets the pc back to the system call.
        frames = dump(target.stop())["threads"][0]["frames"]
        target.process.send_signal(signal.SIGABRT)
        target.process.send_signal(signal.SIGCONT)
        return wait_for_core(target, tmp_path), frames


@pytest.mark.parametrize("compressor", ["zstd", "lz4", "xz", "gzip"])
@pytest.mark.parametrize("streams", [1, 2])
def test_compressed_core(aborted, compressor, streams, tmp_path):
    core, frames = aborted
    packed = subprocess.run([compressor, "-c", core], capture_output=True, check=True).stdout
    if streams == 2:
        whole = core.read_bytes()
        packed = b"".join(subprocess.run([compressor, "-c"], input=part, capture_output=True, check=True).stdout
                          for part in (whole[:5000], whole[5000:]))
    core.write_bytes(packed)
    process, notices = read_core(core)
    assert process["threads"][0]["frames"] == frames and not notices
    assert process["threads"][0]["signal"] == "SIGABRT" and "fault_address" not in process["threads"][0]

    result = run(PSTACK, "--core", core, env={**os.environ, "TMPDIR": str(tmp_path / "nowhere")}, check=False)
    assert result.returncode == 1 and "set TMPDIR" in result.stderr
    core.write_bytes(packed[:-20])
    assert "cut short" in run(PSTACK, "--core", core, check=False).stderr


def test_files_that_have_moved_or_changed(aborted, tmp_path):
    core, frames = aborted
    program = tmp_path / "bin/stacks"
    moved = program.rename(tmp_path / "moved")
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", moved).stdout)[1]
    process, notices = read_core(core)
    assert f"{program} is missing; its build id is {build_id}" in notices and "--exe" in notices
    assert names(process["threads"][0])[-2:] == ["<native>", "<gap>"]

    shutil.copy(build("stacks", "stacks.c", "-O0", "-pthread"), program)
    process, notices = read_core(core)
    assert f"{program} does not match" in notices and "leaf" not in names(process["threads"][0])
    assert read_core(core, "--exe", moved) == ({**process, "threads": [{**process["threads"][0], "complete": True,
                                                                        "frames": frames}]}, "")
    shutil.copy(moved, program)
    process, notices = read_core(core, "--exe", PSTACK)
    assert f"{PSTACK} does not match" in notices and process["threads"][0]["frames"] == frames


def test_sysroot(aborted, tmp_path):
    core, frames = aborted
    root = tmp_path / "root"
    root.mkdir()
    missing = re.findall(r": (/\S+) is missing", read_core(core, "--sysroot", root)[1])
    assert len(missing) >= 3, "the files of this machine must not be taken"
    for path in missing:
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path[1:])
    shutil.rmtree(tmp_path / "bin")
    process, notices = read_core(core, "--sysroot", root)
    assert process["threads"][0]["frames"] == frames and not notices


def test_truncated_core_gives_what_is_there(system_python, tmp_path):
    core, _ = crash_python(system_python, tmp_path)
    size = core.stat().st_size
    # The main thread's stack comes last.
    os.truncate(core, size - 200_000)
    process, notices = read_core(core)
    crashed, main = process["threads"]
    assert f"cut short at {size - 200_000} of {size} bytes" in notices
    assert crashed["complete"] and "crash" in names(crashed) and not main["complete"]
    os.truncate(core, 200)
    result = run(PSTACK, "--core", core, check=False)
    assert result.returncode == 1 and "before the registers of its threads" in result.stderr


def test_damaged_cores_end_in_a_stack_or_an_error(aborted):
    core, _ = aborted
    whole = core.read_bytes()
    generator = random.Random(1)
    for _ in range(100):
        damaged = bytearray(whole)
        for _ in range(20):
            damaged[generator.randrange(16, 6000)] = generator.choice([0, 0xff, 0x7f, generator.randrange(256)])
        core.write_bytes(damaged)
        result = run(PSTACK, "--core", core, check=False)
        assert result.returncode == 0 or (result.returncode == 1 and str(core) in result.stderr), result


def test_large_core_is_not_loaded(system_python, tmp_path):
    core, _ = crash_python(system_python, tmp_path, gigabytes=5)
    # A child's peak starts at its parent's, so the parent has to be a small process.
    measure = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True)\n"
               "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
    text = run(system_python.path, "-c", measure, PSTACK, "--core", core).stdout
    peak_kilobytes = int(text.split()[-1])
    assert "py  crash" in text and core.stat().st_size > 5 << 30 and peak_kilobytes < 500_000
    core.unlink()


def test_core_of_another_cpu_is_refused(aborted):
    core, _ = aborted
    other = next(machine for cpu, machine in ELF_MACHINES.items() if cpu != CPU)
    with open(core, "r+b") as file:
        file.seek(MACHINE_IN_HEADER)
        file.write(other.to_bytes(2, "little"))
    result = run(PSTACK, "--core", core, check=False)
    assert result.returncode == 1 and re.search(f"{core} is not the core of a 64-bit (x86|Arm) program", result.stderr)


def test_file_that_is_no_core(tmp_path):
    (tmp_path / "empty").touch()
    os.mkfifo(tmp_path / "fifo")
    for path, cause in [(tmp_path / "empty", "it is empty"), (__file__, "not in the ELF format"),
                        (PSTACK, "but a program"), (tmp_path / "none", "No such file"), (tmp_path, "not a regular"),
                        (tmp_path / "fifo", "not a regular")]:
        result = run(PSTACK, "--core", path, check=False)
        assert result.returncode == 1 and str(path) in result.stderr and cause in result.stderr


@pytest.mark.parametrize("arguments",
                         [("--core", "core", "1"), ("--exe", "python", "1"), ("--sysroot", "/"), ("--core",)])
def test_usage(arguments):
    assert run(PSTACK, *arguments, check=False).returncode == 2
