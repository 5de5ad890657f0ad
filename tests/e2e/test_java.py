"""Java frames from HotSpot's own metadata: alone, and between Python frames."""

import collections
import json
import re
import zipfile
from pathlib import Path

import pytest

import java
from harness import (BUFFER_FULL, NOT_STOPPED, PSTACK, SAMPLER, build, causes, dump, finish, functions, has_gap,
                     has_seen, is_subsequence, line_of, main_thread, names, only, parse_folded, reaches_root, run,
                     run_gdb, sample, sample_at_least, share_of_samples, start_sampler, wait_for_dump, wait_until)

pytestmark = pytest.mark.cpu("x86_64")
WITH_JPYPE = "jdk-11", "jdk-system", "jdk-21", "jdk-25"
ENOUGH = 0.995
BLOCKED_THREADS = 6
NOTICES = "Java frames cannot be read|Compiler.perfmap|PreserveFramePointer"
BRIDGE = [("callback", line_of("java/bridge.py", "# blocks")),
          ("Bridge.inner", line_of("java/Bridge.java", "// calls Python")),
          ("Bridge.middle", line_of("java/Bridge.java", "// calls inner")),
          ("Bridge.outer", line_of("java/Bridge.java", "// calls middle")),
          ("call_java", line_of("java/bridge.py", "# calls Java"))]
# The adapters between compiled and interpreted code are used only while both kinds are there.
KEPT_INTERPRETED = ["-XX:CompileCommand=quiet", *(f"-XX:CompileCommand=exclude,{method}" for method in (
    "Busy::takeMany", "Busy::descend", "Busy::twice", "Busy::recover", "Busy$Ant::*"))]
TIERS = {"interpreted": (100, ["-Xint"]), "C1": (20000, ["-XX:TieredStopAtLevel=1"]),
         "C2": (30000, ["-XX:-TieredCompilation"]), "mixed": (20000, KEPT_INTERPRETED)}


def places(thread, wanted):
    return [(frame["function"], frame.get("line")) for frame in thread["frames"]
            if frame.get("function") in dict(wanted)]


def thread_of(target, tid, *options):
    return dump(target, "--thread", tid, *options)["threads"][0]


def share_with_true_callers(jdk, target, tid, is_right=lambda stack: True, count=5000):
    stacks, dropped = collections.Counter(), 0

    def record_more():
        nonlocal dropped
        profile = sample(target, "--all-frames", "--only-thread", tid, seconds=1.5, rate=4000)
        stacks.update(profile.stacks)
        dropped += profile.stats["samples_dropped"] - causes(profile.stats, "samples_dropped").get(BUFFER_FULL, 0)
        return sum(times for stack, times in stacks.items() if NOT_STOPPED not in stack[-1]) >= count
    wait_until(record_more, f"there are {count} samples")
    spared = sum(stacks.pop(stack) for stack in list(stacks) if NOT_STOPPED in stack[-1])
    assert spared < count / 20
    false, checked = java.false_calls(jdk, stacks)
    assert checked >= 10
    wrong = {stack: times for stack, times in stacks.items()
             if has_gap(stack) or not reaches_root(stack) or java.calls_of(stack) & false or not is_right(stack)}
    total = sum(stacks.values()) + dropped
    share = 1 - (sum(wrong.values()) + dropped) / total
    print(f"right: {share:.2%} of {total}; dropped: {dropped}; false calls: {false}",
          *(f"{times} {stack[-4:]}" for stack, times in wrong.items()), sep="\n")
    return share


def check_bridge(whole, jdk, python):
    thread = whole["threads"][0]
    assert [(runtime["name"], runtime.get("language")) for runtime in whole["runtimes"]] == [
        ("cpython", None), ("hotspot", "java")]
    assert whole["runtimes"][1]["version"].startswith(f"{jdk.version}.0.")
    assert thread["complete"] and places(thread, BRIDGE) == BRIDGE
    assert names(thread)[-2:] == ["main", "<module>"]
    frames = java.java_frames(thread)
    assert all(frame["kind"] == "jit" for frame in frames) and frames[0]["function"].endswith(".hostInvoke")
    assert [frame["file"] for frame in frames[-3:]] == ["Bridge.java"] * 3
    assert frames[-3]["inlined"] and "inlined" not in frames[-1]
    assert not [frame for frame in thread["frames"] if frame.get("module") == "libjvm.so"]
    assert only(thread, "jit") == frames


@pytest.mark.jdks(*WITH_JPYPE)
@pytest.mark.pythons("jpype-3.10", "jpype-3.12")
@pytest.mark.slow
def test_python_calls_java_calls_python(jdk, python):
    with jdk.start_bridge(python, "block", "-Xbatch") as target:
        target.wait_until_blocked([target.pid])
        result = run(PSTACK, "--json", "--locals", target.pid)
        assert not result.stderr
        check_bridge(json.loads(result.stdout), jdk, python)
        assert places(main_thread(target, "--no-cache"), BRIDGE) == BRIDGE
        assert places(main_thread(target, "--python-only"), BRIDGE) == [BRIDGE[0], BRIDGE[-1]]
        assert is_subsequence(["Bridge.outer", "JavaCalls::call_helper", "call_java", "__libc_start_main"],
                              names(main_thread(target, "--all-frames")))


@pytest.mark.jdks(*WITH_JPYPE)
@pytest.mark.pythons("jpype-3.10")
@pytest.mark.slow
def test_bridge_in_gdb_and_in_a_core(jdk, python, gdb, tmp_path):
    core = tmp_path / "core"
    with jdk.start_bridge(python, "block", "-Xbatch", *java.SMALL, env=java.ONE_ARENA) as target:
        target.wait_until_blocked([target.pid])
        live, _ = run_gdb(gdb, ["-p", target.pid], "bt", f"gcore {core}")
    try:
        check_bridge(json.loads(run(PSTACK, "--json", "--core", core).stdout), jdk, python)
        (from_core,) = run_gdb(gdb, [python.path, core], "bt")
    finally:
        core.unlink()
    for backtrace in live, from_core:
        found = re.findall(r"\[(?:java|py)\] (\S+) \(.*\) at \S+:(\d+)", backtrace)
        assert [(name, int(line)) for name, line in found if name in dict(BRIDGE)] == BRIDGE, backtrace
        assert found[-1][0] == "<module>" and "??" not in backtrace and "Backtrace stopped" not in backtrace


@pytest.mark.jdks(*WITH_JPYPE)
@pytest.mark.pythons("jpype-3.10", "jpype-3.12")
@pytest.mark.once
def test_samples_of_the_bridge_with_true_callers(jdk, python):
    order = ["<module>", "main", "call_java", "Bridge.outer", "Bridge.middle", "Bridge.inner", "callback"]

    def has_order(stack):
        chain = [name for name in functions(stack) if name in order]
        return chain == order[:len(chain)] and len(chain) >= 2
    with jdk.start_bridge(python, "spin") as target:
        sample_at_least(1, target, "--only-thread", target.pid, until=has_seen("callback"))
        assert share_with_true_callers(jdk, target, target.pid, has_order) >= ENOUGH


@pytest.mark.jdks("jdk-system")
@pytest.mark.pythons("jpype-3.12")
@pytest.mark.ways
def test_jvm_that_starts_during_a_recording(jdk, python):
    options = "-f", "folded", "--mode", "wall", "-r", 100
    with jdk.start_bridge(python, "late") as target, start_sampler(target, *options) as sampler:
        wait_until(lambda: len(list(Path(f"/proc/{sampler.pid}/task").iterdir())) > 1, "the sampler is at work")
        target.ask()
        enough = target.run_time() + 500_000_000
        wait_until(lambda: target.run_time() > enough, "it has called Java for a while")
        sampler.terminate()
        output, errors = finish(sampler)
    assert any("Bridge.outer" in functions(stack) and "<module>" in functions(stack) for stack in parse_folded(output))
    assert not re.search(NOTICES, errors)


@pytest.mark.parametrize("tier", ["-Xint", "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"])
@pytest.mark.slow
def test_blocked_threads_equal_the_jvms_own(jdk, tier):
    def difference(target):
        theirs = jdk.thread_print(target)
        ours = {thread["tid"]: thread for thread in dump(target)["threads"]}
        assert all(thread["complete"] for thread in ours.values())
        return [(mine, stack) for tid, stack in theirs.items()
                if (mine := [java.as_the_jvm_prints(frame) for frame in java.java_frames(ours[tid])]) != stack]
    with jdk.start("Blocked", options=["-Xbatch", tier, "-Dfile.encoding=UTF-8"]) as target:
        # JDK 8 does not tell the kernel its threads' names.
        tids = [tid for tid, stack in jdk.thread_print(target).items() if "Blocked" in str(stack)]
        assert len(tids) == BLOCKED_THREADS
        target.wait_until_blocked(tids)
        assert not difference(target)
        frames = {frame["function"]: frame for thread in dump(target)["threads"] for frame in java.java_frames(thread)}
        assert frames["Blocked.park"].get("inlined", False) == (tier != "-Xint") and "Blocked.größe" in frames
        target.ask()  # deoptimises it
        target.wait_until_blocked(tids)
        assert not difference(target)


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.ways
@pytest.mark.slowest
def test_short_calls_with_true_callers(jdk, tier):
    rounds, options = TIERS[tier]
    with jdk.start("Busy", rounds, options=options) as target:
        assert share_with_true_callers(jdk, target, java.java_main(target)) >= ENOUGH


@pytest.mark.jdks("jdk-11", "jdk-21", "jdk-25")
@pytest.mark.ways
@pytest.mark.once
def test_javac_with_true_callers(jdk, tmp_path):
    with zipfile.ZipFile(jdk.home / "lib/src.zip") as sources:
        sources.extractall(tmp_path, [name for name in sources.namelist() if name.startswith("java.base/java/util/")])
    with jdk.start("Compile", tmp_path, "--patch-module", f"java.base={tmp_path}/java.base", "-d", tmp_path) as target:
        assert share_with_true_callers(jdk, target, java.java_main(target)) >= ENOUGH


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.slowest
def test_every_instruction_of_java(jdk, tier):
    rounds, options = TIERS[tier]
    # A safepoint would bring in the one stub that has no caller at first.
    options = [*options, "-Xbatch", "-XX:+UseSerialGC", "-XX:+UnlockDiagnosticVMOptions",
               "-XX:GuaranteedSafepointInterval=0", "-Xmn400m"]
    with jdk.start("Busy", rounds, options=options) as target:
        stacks = java.single_steps(target, java.java_main(target), 15000)
    assert len({stack[0] for stack in stacks if stack[0][0] == "java"}) > 200
    assert not [stack[:3] for stack in stacks if any(kind == "gap" for kind, _, _ in stack)
                and not any(name == "SafepointBlob" for _, _, name in stack)]
    whole = [stack for stack in stacks if stack[-1][0] != "gap"]
    assert all("JavaMain" in [name for _, _, name in stack] for stack in whole)
    assert not [pair for pair in zip(stacks, stacks[1:]) if "gap" not in (pair[0][-1][0], pair[1][-1][0])
                and not java.is_one_step(*pair)]


@pytest.mark.jdks("jdk-8")
def test_interpreted_frames_during_a_collection(jdk):
    def is_collecting(whole):
        return any("StealTask::do_it" in names(thread) or "PSScavenge::invoke" in names(thread)
                   or "PSParallelCompact::invoke_no_policy" in names(thread) for thread in whole["threads"])

    def finalizer(whole):
        return next(java.java_frames(thread) for thread in whole["threads"] if "java.lang.Object.wait" in names(thread)
                    and (not thread["complete"] or "FinalizerThread" in names(thread)[-1]))
    with jdk.start("Litter", options=["-XX:+UseParallelGC", "-Xmx128m"]) as target:
        stacks = [finalizer(wait_for_dump(target, is_collecting)) for _ in range(10)]
    assert all(stack == stacks[0] and all("line" in frame for frame in stack[1:]) for stack in stacks)
    assert "FinalizerThread" in stacks[0][-1]["function"]


@pytest.mark.jdks("jdk-system")
def test_inlined_calls_at_the_innermost_pc_are_not_guessed(jdk):
    options = ["-Xbatch", "-XX:-TieredCompilation", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]
    with jdk.start("Hot", options=options) as target:
        stacks = sample_at_least(500, target, "--only-thread", java.java_main(target))
    # Nearly all the time goes to the loop in `inner`, which is inlined.
    alone = sum(times for stack, times in stacks.items() if re.fullmatch(r"Hot\.(outer|main) \(Hot\.java\)", stack[-1]))
    assert alone > 0.9 * sum(stacks.values())


@pytest.mark.jdks("jdk-21", "jdk-25")
@pytest.mark.parametrize("tier", ["-Xint", "-Xcomp"])
@pytest.mark.slow
def test_virtual_threads_frames_in_the_heap_are_a_gap(jdk, tier):
    def spinner(whole):
        return next((thread for thread in whole["threads"] if "Virtual.spin" in names(thread)), None)
    with jdk.start("Virtual", "still", options=[tier, "-XX:CompileCommand=quiet", "-XX:-Inline",
                                                "-XX:CompileCommand=compileonly,Virtual::*"]) as target:
        thread = spinner(wait_for_dump(target, spinner))
    found = names(thread)
    assert not thread["complete"] and "virtual thread" in only(thread, "gap")[0]["reason"]
    assert found[0] == "Virtual.spin" and set(found[1:found.index("<gap>")]) == {"Virtual.descend"}
    assert found[found.index("<gap>") + 1] == "jdk.internal.vm.Continuation.run"
    assert found[-1].endswith("ForkJoinWorkerThread.run")


@pytest.mark.jdks("jdk-21", "jdk-25")
@pytest.mark.once
def test_the_carriers_frames_follow_those_of_restless_virtual_threads(jdk):
    def many_are_parked(stacks):
        return sum(times for stack, times in stacks.items()
                   if "virtual thread" in str(stack) and "Virtual.spin" in functions(stack)) > 100
    with jdk.start("Virtual", "restless", options=["-Xbatch"]) as target:
        stacks = sample_at_least(3000, target, seconds=1, rate=2000, until=many_are_parked)
    spinning = {stack: times for stack, times in stacks.items() if "Virtual.spin" in functions(stack)}
    whole = sum(times for stack, times in spinning.items()
                if is_subsequence(["jdk.internal.vm.Continuation.run", "Virtual.spin"], functions(stack))
                and stack[0].startswith("java.util.concurrent.ForkJoinWorkerThread.run"))
    assert whole >= ENOUGH * sum(spinning.values())


@pytest.mark.jdks("jdk-25")
def test_calls_and_callbacks_of_the_foreign_function_api(jdk):
    with jdk.start(java.SOURCES / "newer/Upcall.java", options=["--enable-native-access=ALL-UNNAMED"]) as target:
        tid = java.java_main(target)
        thread = thread_of(target.wait_until_blocked([tid]), tid)
    assert thread["complete"]
    assert is_subsequence(["Upcall.compare", "qsort", "Upcall.main", "JavaMain"],
                          [name.removesuffix("_r") for name in names(thread)])


@pytest.mark.jdks("jdk-11", "jdk-system", "jdk-25")
@pytest.mark.parametrize("tier", ["-XX:-Inline", "-Xint"])
@pytest.mark.once
def test_freed_code_and_methods_lose_their_names(jdk, tier):
    def pairs(stacks):
        return {found.groups() for stack in stacks if (found := re.search(r"host(\d)\b.*Guest(\d)", " ".join(stack)))}
    options = [tier, "-Xbatch", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=4m", "-Xmx16m"]
    with jdk.start("Reload", java.classes(), options=options) as target:
        stacks = sample_at_least(3000, target, seconds=2, rate=2000, until=lambda stacks: len(pairs(stacks)) >= 3)
    assert pairs(stacks) == {("0", "0"), ("1", "1"), ("2", "2")}
    assert all(len(set(re.findall(r"Guest\d", " ".join(stack)))) <= 1 for stack in stacks)


@pytest.mark.needs("gcc")
@pytest.mark.parametrize("tier", ["-Xint", "-Xcomp"])
@pytest.mark.slowest
def test_native_code_without_unwind_information_loses_no_java_frames(jdk, tier):
    library = build("libforeign.so", "java/foreign.c", "-shared", "-fPIC", "-fno-asynchronous-unwind-tables")
    options = [tier, "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,Foreign::*"]
    expected = ["Foreign.relay", "Foreign.descend"] * 3 + ["Foreign.main"]
    with jdk.start("Foreign", library, "wait", options=options) as target:
        tid = java.java_main(target)
        thread = thread_of(target.wait_until_blocked([tid]), tid)
    assert [frame["function"] for frame in java.java_frames(thread)] == expected
    assert len(only(thread, "gap")) == 3 and "JavaMain" in names(thread)
    with jdk.start("Foreign", library, "spin", options=options) as target:
        tid = java.java_main(target)
        stacks = sample_at_least(300, target.wait_until_spinning(tid), "--only-thread", tid, seconds=1, rate=500)
        assert [frame["function"] for frame in java.java_frames(thread_of(target, tid))] == expected
    whole = sum(times for stack, times in stacks.items()
                if [name for name in reversed(functions(stack)) if name.startswith("Foreign.")] == expected)
    assert whole > sum(stacks.values()) / 2


@pytest.mark.slowest
def test_the_jvms_signals_pass_unharmed(jdk):
    with jdk.start("Faults", options=["-Xint"]) as target:
        stacks = sample_at_least(2000, target, "--all-frames", until=has_seen("JVM_handle_linux_signal"))
        rounds = int(target.ask())
        wait_until(lambda: int(target.ask()) > rounds, "it goes on")
    handling = [stack for stack in stacks if "JVM_handle_linux_signal" in stack]
    assert any("Faults.countFaults" in functions(stack) and reaches_root(stack) for stack in handling)
    assert not [stack for stack in stacks if "no unwind information" in stack[0]]


def start_unknown(jdk, directory, *options):
    disguise = jdk.disguised(directory, b"_orig_pc_offset\0", b"_orig_pc_offzet\0")
    return jdk.start("Hot", options=[*disguise, "-XX:-Inline", "-Xbatch", *options])


@pytest.mark.jdks("jdk-system")
@pytest.mark.parametrize("tier", ["-XX:TieredStopAtLevel=4", "-XX:TieredStopAtLevel=1"])
@pytest.mark.once
def test_unknown_jvm_after_following_the_notice(jdk, tier, tmp_path):
    def is_right(stack):
        chain = [match[1] for frame in stack if (match := re.match(r"\w+ Hot\.(outer|middle|inner)", frame))]
        return chain == ["outer", "middle", "inner"] and "JavaMain" in stack and not has_gap(stack)
    with start_unknown(jdk, tmp_path, "-XX:+PreserveFramePointer", tier) as target:
        result = run(PSTACK, "--json", target.pid)
        assert re.search(r"Java frames cannot be read from the JVM in \S+: its tables lack nmethod::_orig_pc_offset",
                         result.stderr)
        assert json.loads(result.stdout)["runtimes"] == []
        run(*re.search(r"`(.*)`", result.stderr)[1].split())
        assert share_of_samples(target, is_right, only_if=lambda stack: any("inner" in frame for frame in stack),
                                count=2000) >= 0.99


@pytest.mark.jdks("jdk-system")
def test_unknown_jvm_without_frame_pointers_has_gaps_and_no_wrong_callers(jdk, tmp_path):
    with start_unknown(jdk, tmp_path) as target:
        run("jcmd", target.pid, "Compiler.perfmap")
        stacks = [stack for stack in sample_at_least(1000, target) if "Hot.inner" in stack[-1]]
        wait_until(lambda: "-XX:+PreserveFramePointer" in run(PSTACK, target.pid).stderr, "a dump has the notice")
    assert stacks and all(stack[-2].startswith("<gap") or "Hot.middle" in stack[-2] for stack in stacks)


@pytest.mark.jdks("jdk-system")
def test_a_jvm_of_another_make_gets_a_notice(jdk, tmp_path):
    with jdk.start("Blocked", options=jdk.disguised(tmp_path, b"gHotSpotVMTypes\0", b"gOpenJ9VMTypess\0")) as target:
        result = run(PSTACK, target.pid)
    assert "it does not export HotSpot's gHotSpotVMTypes" in result.stderr and "Compiler.perfmap" in result.stderr
    assert "pthread_cond" in result.stdout and "Blocked.main" not in result.stdout


@pytest.mark.jdks("jdk-25")
@pytest.mark.needs("gdb")
def test_a_newer_jvm_gets_a_notice(jdk):
    with jdk.start("Blocked") as target:
        run("gdb", "-nx", "-batch", "-p", target.pid, "-ex",
            "set *(int *)&_ZN19Abstract_VM_Version17_vm_major_versionE = 26")
        result = run(PSTACK, target.pid)
    assert "it is of JDK 26, and we know 8 to 25" in result.stderr and "Blocked.main" not in result.stdout


@pytest.mark.jdks("jdk-system")
def test_a_launched_jvm_gets_no_notice(jdk):
    result = run(SAMPLER, "-r", 1000, "-f", "folded", "--", jdk.home / "bin/javac", "--version")
    assert not re.search(NOTICES, result.stderr) and "com.sun.tools.javac.Main.main" in result.stdout
