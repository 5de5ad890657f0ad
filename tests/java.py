"""Starts Java programs, and tells from their class files whether a stack of theirs can be true."""

import collections
import functools
import re
import tempfile
from pathlib import Path

from harness import SCRATCH, TARGETS, TOOLS, Target, run, wait_until

SOURCES = TARGETS / "java"
# Before, the JVM adds a number to the name of a lambda's class as it prints it.
FIRST_WITH_HIDDEN_CLASSES = 15
# A small heap and no shared statistics: the JVM starts faster, and leaves no file behind.
USUAL_OPTIONS = "-Xmx512m", "-XX:-UsePerfData", "-XX:-CreateCoredumpOnCrash", "-XX:+IgnoreUnrecognizedVMOptions"
# For a core of little size.
SMALL = "-Xmx32m", "-XX:+UseSerialGC", "-XX:CompressedClassSpaceSize=16m", "-XX:ReservedCodeCacheSize=16m"
ONE_ARENA = {"MALLOC_ARENA_MAX": "1"}


@functools.cache
def classes():
    directory = tempfile.mkdtemp(dir=SCRATCH)
    run("javac", "-encoding", "utf-8", "--release", "8", "-d", directory, *SOURCES.glob("*.java"))
    return Path(directory)


class Jdk:
    def __init__(self, javac):
        self.home = Path(javac).resolve().parents[1]
        self.libjvm = next(self.home.glob("**/server/libjvm.so"))
        self.version = int(re.search(r'version "(1\.)?(\d+)', run(self.home / "bin/java", "-version").stderr)[2])

    def start(self, program, *arguments, options=(), **keywords):
        return Target(self.home / "bin/java", *USUAL_OPTIONS, *options, "-cp", classes(), program,
                      *map(str, arguments), **keywords)

    def start_bridge(self, python, how, *options, **keywords):
        """`python` is one of the matrix's that have JPype."""
        return Target(python.path, SOURCES / "bridge.py", self.libjvm, classes(), how, *USUAL_OPTIONS, *options,
                      **keywords)

    def disguised(self, directory, old, new):
        """Options for a copy of this JVM in which `new` stands for the bytes `old`."""
        library = self.libjvm.read_bytes()
        assert old in library and len(old) == len(new)
        # The JVM finds the rest of its JDK from its own path.
        run("cp", "-rs", f"{self.home}/.", directory)
        copy = directory / self.libjvm.relative_to(self.home)
        copy.unlink()
        copy.write_bytes(library.replace(old, new))
        return [f"-XXaltjvm={copy.parent}"]

    def thread_print(self, target):
        """By thread id, what the JVM itself says: (function, file, line), the innermost first."""
        text = run(self.home / "bin/jcmd", "-J-Dfile.encoding=UTF-8", target.pid, "Thread.print").stdout
        Path(f"/tmp/.java_pid{target.pid}").unlink(missing_ok=True)
        text = only_ascii(text)
        if self.version < FIRST_WITH_HIDDEN_CLASSES:
            text = re.sub(r"(\$Lambda\$\d+|LambdaForm\$\w+)/\w+", r"\1", text)
        frame = re.compile(r"\tat (.*)\((?:.*/)?([^:\n]*)(?::(\d+))?\)")
        return {int(tid[1], 0): [(name, file if line else None, int(line or 0))
                                 for name, file, line in frame.findall(block)]
                for block in text.split("\n\n") if (tid := re.search(r"nid=(\w+)", block))}

    def calls_in(self, names):
        """By (function, line): the names of the methods that the bytecode there calls. Line 0 has those of all."""
        calls = collections.defaultdict(set)
        listing = run(self.home / "bin/javap", "-J-Dfile.encoding=UTF-8", "-c", "-l", "-p", "-cp", classes(), *names,
                      check=False).stdout
        for text in listing.split("\n}\n")[:-1]:
            owner = re.search(r"(?m)^\S.*?\b(?:class|interface) ([\w.$]+)|^(?:class|interface) ([\w.$]+)", text)
            for header, code in re.findall(r"(?m)^  (\S.*)\n((?:    .*\n?)*)", text):
                note_calls(owner[1] or owner[2], header, code, calls)
        return calls


def only_ascii(text):
    """jcmd garbles a letter that lies across two of its reads."""
    return re.sub(r"[^\0-~]+", "?", text)


def note_calls(owner, header, code, calls):
    name = "<clinit>" if header == "static {};" else header.split("(")[0].split()[-1]
    function = f"{owner}.{'<init>' if name == owner else name}"
    starts = sorted((int(offset), int(line)) for line, offset in re.findall(r"(?m)^ +line (\d+): (\d+)", code))
    for line in [0] * bool(starts) + [line for _, line in starts]:
        calls[function, line] |= set()
    for offset, callee in re.findall(r'(?m)^ +(\d+): invoke\w+ .*// \w+ (?:.*[.:])?"?([^".:]+)"?:\(', code):
        for line in [0] * bool(starts) + [line for start, line in starts if start <= int(offset)][-1:]:
            calls[function, line].add(callee)


jdk_at = functools.cache(Jdk)


def thread_named(target, name):
    def find():
        return next((tid for tid in target.tids() if target.proc("comm", tid) == name + "\n"), None)
    return wait_until(find, f"there is a thread {name}")


def java_main(target):
    """The launcher's own thread only waits for this one."""
    return target.tids()[1]


def java_frames(thread):
    return [frame for frame in thread["frames"] if frame.get("language") == "java"]


def as_the_jvm_prints(frame):
    """It gives no file for a native method."""
    return only_ascii(frame["function"]), frame["file"] if "line" in frame else None, frame.get("line", 0)


Call = collections.namedtuple("Call", "caller line callee")
# No instruction names these: the JVM calls them itself to link code, to load a class, or to make an exception.
CALLED_BY_THE_JVM = re.compile(r"\.(<clinit>|loadClass|checkPackageAccess)$|(Exception|Error)\.<init>$|"
                               r"^java\.lang\.(invoke\.|ref\.Finalizer\.register)")


def calls_of(stack):
    """The calls from Java to Java in a folded stack, which has --all-frames. Native code between them is no call."""
    frames = [re.fullmatch(r"(.*) \(\S+\.java(?::(\d+))?\)(_\[j\])?", frame) for frame in stack]
    return {Call(outer[1], int(outer[2] or 0), inner[1]) for outer, inner in zip(frames, frames[1:]) if outer and inner}


def false_calls(jdk, stacks):
    """Those that the caller's class file does not have at that line, and how many calls could be checked so."""
    calls = {call for stack in stacks for call in calls_of(stack)}
    known = jdk.calls_in({call.caller.rsplit(".", 1)[0] for call in calls if "/" not in call.caller})
    methods = {function for function, _ in known}
    # A method handle's call leads to any method.
    checked = {call for call in calls if call.caller in methods and not CALLED_BY_THE_JVM.search(call.callee)
               and not call.caller.startswith("java.lang.invoke.")}
    return {call for call in checked
            if call.callee.rsplit(".", 1)[1] not in known.get((call.caller, call.line), ())}, len(checked)


def single_steps(target, tid, count):
    """Stacks of (kind, pc, name), the innermost first, before each of that many instructions."""
    lines = run(TOOLS / "x86_64_thread_steps", target.pid, tid, count).stdout.split("\n")[:-1]
    return [[tuple(frame.split(" ", 2)) for frame in line.split("\t")[:-1]] for line in lines]


def is_one_step(before, after):
    """Whether one instruction can lead from one stack to the other. It leaves all Java frames as they are but the
    innermost two, and then calls one, returns from one, or does neither."""
    in_java = ([frame[1:] for frame in stack if frame[0] == "java"] for stack in (before, after))
    shorter, longer = sorted(in_java, key=len)
    callees = len(longer) - len(shorter)
    # A frame has moved on only if it is the innermost of all on one side, or has called or left a stub.
    return callees <= 1 and longer[callees + 1:] == shorter[1:] and (
        not shorter or longer[callees][1] == shorter[0][1])
