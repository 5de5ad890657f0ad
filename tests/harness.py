"""Starts targets, builds what they need, and runs our programs on them."""

import collections
import contextlib
import ctypes
import difflib
import functools
import json
import math
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import types
from pathlib import Path

import debian

SOURCE = Path(__file__).resolve().parents[1]
TARGETS = SOURCE / "tests/targets"
BUILD = Path(os.environ.get("MIXEDFRAMES_BUILD", SOURCE))
PSTACK = BUILD / "bin/pstack-mixed"
SAMPLER = BUILD / "bin/poorman-sample"
TOOLS = BUILD / "obj/tests/tools"
TIMEOUT = int(os.environ.get("MIXEDFRAMES_TIMEOUT", 120))
IS_EMULATED = "MIXEDFRAMES_GUEST" in os.environ
# At a higher rate, an emulated CPU would have no time left for the target.
HIGHEST_RATE = 1000 if IS_EMULATED else math.inf
# And it would take many minutes for more samples.
MOST_SAMPLES = 2000 if IS_EMULATED else math.inf
LONGEST_RECORDING = 8
NOT_STOPPED = "the thread was not stopped, since that might have cut a system call short"
BUFFER_FULL = "the kernel's buffer was full"
NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
CPU = debian.CPU
LIBRARIES = Path(f"/lib/{CPU}-linux-gnu")
# What the C library's functions of these names call, on a CPU that lacks the older calls.
SYSCALLS = {} if CPU == "x86_64" else {"poll": "ppoll", "pause": "ppoll", "select": "pselect6",
                                       "epoll_wait": "epoll_pwait", "vfork": "clone"}
# How /proc/PID/syscall starts.
READING, WRITING = {"x86_64": ("0 ", "1 "), "aarch64": ("63 ", "64 ")}[CPU]
READ_OF_STDIN, WRITE_TO_STDERR = f"{READING}0x0 ", f"{WRITING}0x2 "
# With the CPU's protection of branches, which on Arm signs return addresses.
HARDENED = ("-fstack-clash-protection", "-fstack-protector-strong",
            "-mbranch-protection=pac-ret+leaf+b-key+bti" if CPU == "aarch64" else "-fcf-protection")
# Before glibc 2.34, these are files of their own.
PARTS_OF_LIBC = "-Wl,--push-state,--as-needed,-lpthread,-ldl,-lutil,-lrt,--pop-state"
LIBC_MODULE = (LIBRARIES / "libc.so.6").resolve().name  # and that one has the version in its name
DEBUG_FILES = Path("/usr/lib/debug")
# A make that runs the tests would pass its options on.
MAKE_ENV = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
PR_SET_PDEATHSIG = 1
PR_SET_PTRACER = 0x59616D61

os.environ["DEBUGINFOD_URLS"] = ""
# A small quarantine, since some tests watch memory.
os.environ["ASAN_OPTIONS"] = "quarantine_size_mb=2:allocator_may_return_null=1:exitcode=99"
LIBC = ctypes.CDLL(None)
_scratch = tempfile.TemporaryDirectory(prefix="mixedframes-")
SCRATCH = Path(_scratch.name)
# The way of capturing that the functions below ask for; conftest.py sets it for each test.
capture = "auto"


def syscall_of(function):
    return SYSCALLS.get(function, function)


def wait_until(condition, what):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting until {what}"
        time.sleep(0.002)
    return result


def prepare_child():
    LIBC.prctl(PR_SET_PDEATHSIG, ctypes.c_long(signal.SIGKILL))
    LIBC.prctl(PR_SET_PTRACER, ctypes.c_long(-1))  # anyone, for machines with Yama


def perf_map(pid):
    return Path(f"/tmp/perf-{pid}.map")


class Target:
    """A process of ours. It is ready once it has printed its first line, which is kept in `greeting`."""

    def __init__(self, *command, env=None, **options):
        self.process = subprocess.Popen([os.fspath(word) for word in command], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, bufsize=0, env={**os.environ, **(env or {})},
                                        preexec_fn=prepare_child, **options)
        self.pid = self.process.pid
        self.unread = b""
        try:
            self.greeting = self.read_line()
        except BaseException:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        # Not read to its end: a child that outlives the target can hold the pipe for ever.
        with self.process:
            self.process.kill()
        for leftover in (perf_map(self.pid), Path(f"/tmp/jit-{self.pid}.dump")):
            leftover.unlink(missing_ok=True)

    def read_line(self):
        while b"\n" not in self.unread:
            assert select.select([self.process.stdout], [], [], TIMEOUT)[0], "the target printed no line"
            more = self.process.stdout.read(1 << 16)
            assert more, f"the target ended with status {self.process.wait()}"
            self.unread += more
        line, self.unread = self.unread.split(b"\n", 1)
        return line.decode()

    def ask(self, line=""):
        self.process.stdin.write(f"{line}\n".encode())
        return self.read_line()

    def proc(self, name, tid=None):
        return Path(f"/proc/{self.pid}/task/{tid or self.pid}/{name}").read_text(errors="replace")

    def tids(self):
        """Oldest first, as the kernel lists them. Ids wrap around, so their own order says nothing."""
        return [int(name) for name in os.listdir(f"/proc/{self.pid}/task")]

    def status(self, key, tid=None):
        return next(line.split()[1] for line in self.proc("status", tid).split("\n") if line.startswith(key + ":"))

    def times_scheduled(self, tid=None):
        return int(self.proc("schedstat", tid).split()[2])

    def run_time(self, tid=None):
        return int(self.proc("schedstat", tid).split()[0])

    def has_ended(self):
        return self.process.poll() is not None

    def wait_until_spinning(self, tid=None):
        """Until it has used so much CPU that it must have left the write of its last line."""
        enough = self.run_time(tid) + 15_000_000
        wait_until(lambda: self.run_time(tid) > enough or self.has_ended(), "it spins")
        assert not self.has_ended(), f"the target ended with status {self.process.returncode}"
        return self

    def wait_until_blocked(self, tids=None):
        """Until the threads sleep with no timer of the GIL's left to wake them."""
        def look():
            states = [(self.status("State", tid), self.times_scheduled(tid)) for tid in tids or self.tids()]
            return states if all(state in "SD" for state, _ in states) else None

        def is_still():
            before = look()
            time.sleep(0.02)
            return before and before == look()
        wait_until(is_still, "it blocks")
        return self

    def stop(self):
        self.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: all(self.status("State", tid) == "T" for tid in self.tids()), "it stops")
        return self


def run(*command, check=True, **options):
    words = [word if isinstance(word, bytes) else str(word) for word in command]
    result = subprocess.run(words, capture_output=True, encoding="utf-8", timeout=options.pop("timeout", TIMEOUT),
                            **options)
    assert not check or result.returncode == 0, f"{words} gave {result.returncode}: {result.stderr}"
    return result


def dump(target, *options):
    return json.loads(run(PSTACK, "--json", "--capture", capture, *options, target.pid).stdout)


def timeless(text):
    """A dump's text without the times that threads have not run for, which appear once a test has taken long enough."""
    return re.sub(r"; (has not|none has) run for \d+ \w+$", "", text, flags=re.M)


def main_thread(target, *options):
    return dump(target, *options)["threads"][0]


def names(thread):
    return [frame.get("function", f"<{frame['kind']}>") for frame in thread["frames"]]


def only(thread, kind):
    return [frame for frame in thread["frames"] if frame["kind"] == kind]


def is_subsequence(wanted, items):
    remaining = iter(items)
    return all(item in remaining for item in wanted)


def parse_folded(text):
    """Counts by stack. A stack is a tuple of frames, the root first."""
    stacks = collections.Counter()
    for line in text.split("\n")[:-1]:
        stack, count = line.rsplit(" ", 1)
        stacks[tuple(stack.split(";"))] += int(count)
    return stacks


Profile = collections.namedtuple("Profile", "stacks stats")


def sample(target, *options, seconds=0.5, rate=1000):
    with tempfile.NamedTemporaryFile("r", dir=SCRATCH) as stats:
        result = run(SAMPLER, "-p", target.pid, "-d", seconds, "-r", min(rate, HIGHEST_RATE), "-f", "folded",
                     "--stats", stats.name, "--capture", capture, *options)
        return Profile(parse_folded(result.stdout), json.loads(Path(stats.name).read_text()))


@contextlib.contextmanager
def start_sampler(target, *options):
    words = SAMPLER, "-p", target.pid, "-r", 1000, "--capture", capture, *options
    command = [str(min(word, HIGHEST_RATE) if before == "-r" else word) for before, word in zip(("", *words), words)]
    # In a process group of its own, which is not orphaned, so that SIGTSTP suspends it.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8",
                          preexec_fn=os.setpgrp) as sampler:
        try:
            yield sampler
        finally:
            sampler.kill()


def finish(sampler):
    output, errors = sampler.communicate(timeout=TIMEOUT)
    assert sampler.returncode == 0, errors
    return output, errors


def wait_for_samples(sampler, target, count=20, tid=None):
    """Of a thread that spins. Only a stop leaves a trace in the thread; the kernel's copies are counted by time."""
    if capture == "ptrace":
        enough = int(target.status("voluntary_ctxt_switches", tid)) + count
        wait_until(lambda: int(target.status("voluntary_ctxt_switches", tid)) >= enough, "the sampler has stopped it")
        return
    rate = float([value for option, value in zip(sampler.args, sampler.args[1:]) if option == "-r"][-1])
    wait_for_ticks(sampler, 2)
    enough = target.run_time(tid) + count / rate * 1e9
    wait_until(lambda: target.run_time(tid) >= enough, "it has run for that many ticks")
    wait_for_ticks(sampler, count if "--mode" in sampler.args else 2)


def wait_for_ticks(sampler, count):
    enough = ticks_of(sampler) + count
    wait_until(lambda: ticks_of(sampler) > enough, "the sampler has ticked")


@functools.cache
def has_kernels_copy():
    return run(SAMPLER, "--capture", "kernel", "--", "true", check=False).returncode == 0


def open_files(process):
    paths = set()
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # closed since it was listed
            paths.add(os.readlink(link))
    return paths


def ticks_of(sampler):
    """How often its tracing thread has slept."""
    sleeps = 0
    for task in Path(f"/proc/{sampler.pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # the thread that reads large files has ended
            status = (task / "status").read_text()
            sleeps += int(re.search(r"\nvoluntary_ctxt_switches:\s+(\d+)", status)[1]) * (task.name != str(sampler.pid))
    return sleeps


def recordings(target, options, seconds, rate, count):
    """Endless. They grow while they yield little of `count`, as on a busy machine, where one can end before the sampler
    has learned the target's code."""
    while True:
        profile = sample(target, *options, seconds=seconds, rate=rate)
        yield profile
        if profile.stats["samples"] < count / 4:
            seconds = min(2 * seconds, LONGEST_RECORDING)


def sample_at_least(count, target, *options, seconds=0.5, rate=4000, until=lambda stacks: True):
    """Adds up recordings. Chance decides when a rare stack is met, so a test that needs one asks for it by `until`."""
    stacks, count = collections.Counter(), min(count, MOST_SAMPLES)
    profiles = recordings(target, options, seconds, rate, count)

    def record_more():
        stacks.update(next(profiles).stacks)
        return sum(stacks.values()) >= count and until(stacks)
    wait_until(record_more, f"there are {count} samples, with the stacks that the test needs")
    return stacks


def has_seen(*wanted):
    """A condition for `until`."""
    return lambda stacks: set(wanted) <= {name for stack in stacks for name in functions(stack)}


def causes(stats, trouble):
    return {cause["reason"]: cause["count"] for cause in stats["causes"] if cause["of"] == trouble}


def share_of_samples(target, is_right, only_if=lambda stack: True, count=5000):
    """Of at least `count` samples, with all their frames. One that is dropped, or misses the root, is wrong.
    A full buffer, like a missed tick, says only that the sampler got too little CPU for the rate.
    A few may be of a thread that was spared a stop, as it is the first times that it is met in a call."""
    right = total = spared = 0
    count = min(count, MOST_SAMPLES)
    # A recording may drop a sample as it starts, so one at a lower rate must be longer.
    profiles = recordings(target, ["--all-frames"], seconds=max(1, 5500 / HIGHEST_RATE), rate=5500, count=count)

    def record_more():
        nonlocal right, total, spared
        profile = next(profiles)
        total += profile.stats["samples_dropped"] - causes(profile.stats, "samples_dropped").get(BUFFER_FULL, 0)
        if profile.stats["samples_dropped"]:
            print(profile.stats)
        for stack, times in profile.stacks.items():
            if NOT_STOPPED in stack[-1]:
                spared += times
            elif only_if(stack):
                total += times
                if reaches_root(stack) and is_right(stack):
                    right += times
                else:
                    print(times, ";".join(stack))
        return total >= count
    wait_until(record_more, f"there are {count} samples")
    assert spared < total / 20
    return right / total


def has_gap(stack):
    return any(frame.startswith("<gap") for frame in stack)


def reaches_root(stack):
    return "__libc_start_main" in stack[:2] or stack[0].startswith(("clone", "__clone", LIBC_MODULE))


def functions(stack):
    """A folded stack without its files and lines."""
    return [frame.split(" (")[0] for frame in stack]


def walks(target, how, count, compare=True):
    """Stacks of (kind, pc or line, name), innermost first, from tests/tools/walks.c. `compare` checks that the
    direct walk gives the same at each stop."""
    lines = run(TOOLS / "walks", target.pid, how, count, *["direct"] * compare).stdout.split("\n")[:-1]
    stacks = [[tuple(frame.split(" ", 2)) for frame in line.split("\t")[:-1]] for line in lines]
    if compare:
        for cached, direct in zip(stacks[::2], stacks[1::2]):
            assert cached == direct, "\n".join(difflib.unified_diff([*map(str, cached)], [*map(str, direct)]))
        stacks = stacks[::2]
    assert len(stacks) == count
    return stacks


def gdbs_stacks(target, steps=0):
    """Lists of pcs, by GDB alone: as the target stands, and after each step."""
    output = run("gdb", "-nx", "-batch", "-p", target.pid, "-ex", f"set $steps = {steps}",
                 "-x", SOURCE / "tests/tools/gdb_stacks.py").stdout
    return [[int(pc) for pc in line.split()] for line in re.findall("^stack:(.*)", output, re.M)]


def dumping_core_in(directory):
    """A wrapper for a target's command."""
    return "env", "-C", directory, "prlimit", "--core=unlimited"


def wait_for_core(target, directory):
    assert target.process.wait(TIMEOUT) < 0
    (core,) = directory.glob("core*")
    return core


@functools.cache
def quick_debug_files():
    """A directory with the C library's debug files, unpacked and indexed. GDB would do both anew in every session,
    which is half of a short session's work."""
    directory = SCRATCH / "debug"
    for library in "libc.so.6", "libm.so.6", debian.LOADERS[CPU]:
        notes = run("readelf", "-n", LIBRARIES / library).stdout
        name = ".build-id/{}/{}.debug".format(*re.search(r"Build ID: (\w\w)(\w+)", notes).groups())
        if (DEBUG_FILES / name).exists():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            run("objcopy", "--decompress-debug-sections", DEBUG_FILES / name, directory / name)
            run("gdb-add-index", directory / name)
    return directory


def gdb_command(gdb, *arguments, plugin=True):
    load = ["-iex", f"set debug-file-directory {quick_debug_files()}:{DEBUG_FILES}"]
    # The plugin is compiled once. Variables of the environment would also reach the programs that GDB runs.
    bytecode = sys.pycache_prefix or SCRATCH / "bytecode"
    keep_bytecode = f"python import sys; sys.pycache_prefix = '{bytecode}'; sys.dont_write_bytecode = False"
    load += ["-iex", keep_bytecode, "-iex", f"source {BUILD}/share/mixedframes/mixedframes"] * plugin
    return [os.fspath(word) if isinstance(word, Path) else str(word) for word in (gdb, "-nx", "-q", *load, *arguments)]


def run_gdb(gdb, arguments, *commands, plugin=True):
    """What each command printed, errors included."""
    mark = "-- next command --\n"
    script = [word for command in commands for word in ("-ex", f"echo {mark[:-1]}\\n", "-ex", command)]
    result = subprocess.run(gdb_command(gdb, "-batch", *arguments, *script, "-ex", f"echo {mark[:-1]}\\n",
                                        plugin=plugin),
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", timeout=TIMEOUT,
                            env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"})
    # On a CPU with registers that it does not know, GDB warns of each thread in a core, even in one that it wrote.
    outputs = re.sub(r"(?m)^warning: .*`\.reg-xstate/\d+' in core file.*\n", "", result.stdout).split(mark)
    assert len(outputs) == len(commands) + 2 and "Python Exception" not in result.stdout, result.stdout
    return outputs[1:-1]


def line_of(file, marker):
    """The one line of a target's source that holds `marker`."""
    (number,) = [n for n, line in enumerate((TARGETS / file).read_text().split("\n"), 1) if marker in line]
    return number


@functools.cache
def build(output, source, *flags, compiler="gcc"):
    path = Path(tempfile.mkdtemp(dir=SCRATCH)) / output
    defines, libraries = ([], []) if compiler == "rustc" else (["-D_GNU_SOURCE", "-O2"], [PARTS_OF_LIBC])
    run(compiler, *defines, "-o", path, TARGETS / source, *flags, *libraries)
    return path


class Python:
    def __init__(self, path):
        self.path = path
        script = ("import json, sys, sysconfig\n"
                  "print(json.dumps([sys.version.split()[0], sys.version_info[:2], sysconfig.get_paths()['include'],\n"
                  "                  sysconfig.get_config_vars(), list(getattr(sys, 'pypy_version_info', ()))]))")
        self.release, version, self.include, self.config, pypy = json.loads(run(path, "-c", script).stdout)
        self.pypy_release = ".".join(map(str, pypy[:3]))
        self.version = tuple(version)
        self.free_threaded = bool(self.config.get("Py_GIL_DISABLED"))

    def extension(self, *flags):
        suffix = self.config["EXT_SUFFIX"] if self.pypy_release else ".so"
        return build(f"native{suffix}", "native.c", "-g", "-shared", "-fPIC", f"-I{self.include}", *flags)

    def start(self, script, *arguments, flags=(), program=None, wrapper=(), path=None, env=None, options=()):
        env = {"PYTHONPATH": f"{path or self.extension(*flags).parent}:{TARGETS}", "PYTHONDONTWRITEBYTECODE": "1",
               "LC_ALL": "C.UTF-8", "PYTHON_JIT": "0", **(env or {})}
        return Target(*wrapper, program or self.path, *options, TARGETS / script, *map(str, arguments), env=env)


python_at = functools.cache(Python)


def start_hang(python, how, *arguments, **options):
    """A target of hangs.py, with what it greets with as attributes of `facts`."""
    target = python.start("hangs.py", how, build("libhangs.so", "hangs.c", "-g", "-shared", "-fPIC"), *arguments,
                          **options)
    target.facts = types.SimpleNamespace(**json.loads(target.greeting))
    return target


def start_scribbler(python, copy_to=None):
    """A target that spins in scribbler.c's library, or in a copy of it."""
    library = build("libscribbler.so", "scribbler.c", "-shared", "-fPIC")
    script = "import ctypes, sys; library = ctypes.CDLL(sys.argv[1]); print(flush=True); library.scribble()"
    if copy_to:
        library = shutil.copy(library, copy_to)
    return Target(python.path, "-c", script, library).wait_until_spinning()


def wait_for_dump(target, condition, *options):
    """For a state that the target is on its way to, and cannot announce."""
    last = None

    def attempt():
        nonlocal last
        last = dump(target, *options)
        return condition(last)
    try:
        wait_until(attempt, "a dump shows it")
    except AssertionError:
        print(last)
        raise
    return last


def for_anyone(program):
    """A copy that another user can run, wherever the checkout is."""
    SCRATCH.chmod(0o755)
    return shutil.copy(program, SCRATCH)
