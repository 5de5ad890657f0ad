"""Inside a sandbox of gVisor, whose /proc lacks much, and whose waitid misreports a stop."""

import json

import pytest

import matrix
from harness import NOT_STOPPED, PSTACK, SAMPLER, TARGETS, build, functions, names, only, parse_folded, run

pytestmark = pytest.mark.needs("root", "runsc")

PRELUDE = f"""
import json, os, signal, subprocess, sys, time
PSTACK, SAMPLER = {str(PSTACK)!r}, {str(SAMPLER)!r}
def start(*command):
    target = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
    target.stdout.readline()
    return target
def run(*command):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout, result.stderr
def record(target, *options):
    while True:
        result = run(SAMPLER, "-p", target.pid, "-d", 0.3, "-f", "folded", *options)
        if result[0]:
            return result
def wait_for_states(target, wanted):
    tasks = f"/proc/{{target.pid}}/task"
    while sorted(open(f"{{tasks}}/{{tid}}/stat").read().split()[2] for tid in os.listdir(tasks)) != sorted(wanted):
        time.sleep(0.01)
def finish(*results):
    print(json.dumps(results), flush=True)
    os._exit(0)
"""


@pytest.fixture
def in_sandbox(system_python, tmp_path):
    """Gives what a script passes to finish(). The sandbox ends with the script, and so does all that it started."""
    def run_script(script):
        # The leak checker uses ptrace in a way that gVisor lacks.
        result = run(matrix.RUNSC, f"--root={tmp_path}", "--network=none", "--ignore-cgroups", "do", "env",
                     "ASAN_OPTIONS=detect_leaks=0", system_python.path, "-c", PRELUDE + script, input="")
        return json.loads(result.stdout)
    return run_script


def test_dumps_and_profiles(in_sandbox):
    (dump, notice), (cpu, queueing), (wall, _), answer, (stopped, silence) = in_sandbox(f"""
target = start(sys.executable, "{TARGETS}/every_wait.py", "compute")
while run(PSTACK, "--python-only", target.pid)[0].count("py  in_") < 7:
    pass
record(target, "--python-only")  # meanwhile the last thread gets into its call
wait_for_states(target, "RSSSSSSS")
results = run(PSTACK, "--json", target.pid), record(target), record(target, "--mode", "wall")
target.send_signal(signal.SIGUSR1)
answer = target.stdout.readline()
target.send_signal(signal.SIGSTOP)
wait_for_states(target, "T" * 8)
finish(*results, answer, run(PSTACK, "--json", target.pid))
""")
    main, *waiters = json.loads(dump)["threads"]
    assert main["complete"] and main["state"] == "running" and "compute" in names(main) and len(waiters) == 7
    for thread in waiters:
        assert thread["state"] == "blocked" and names(thread)[:2] == ["<gap>", thread["name"]]
        assert only(thread, "gap")[0]["reason"] == NOT_STOPPED
    assert answer == "undisturbed\n"
    assert all("compute" in functions(stack) and NOT_STOPPED not in stack[-1] for stack in parse_folded(cpu))
    assert "a thread that queues for a CPU counts as running" in queueing
    assert all(thread["name"] in wall for thread in waiters)
    assert "kill -STOP" in notice
    assert not silence and all(thread["complete"] for thread in json.loads(stopped)["threads"])


def test_no_signal_is_lost(in_sandbox):
    (counts,) = in_sandbox(f"""
target = start("{build("hazards", "hazards.c", "-pthread")}", "signals")
stops = 0
while stops < 300:
    record(target, "-r", 5000, "--stats", "/tmp/stats")
    stops += json.load(open("/tmp/stats"))["stops"]
target.stdin.write("\\n")
finish(target.stdout.readline())
""")
    sent, received = counts.split()
    assert sent == received


def test_exec_and_end_are_noticed(in_sandbox):
    (stacks, messages), = in_sandbox("""
work = "import os, sys, time\\ndef {}():\\n    while time.process_time() < {}: sum(range(99999))\\n"
for seconds in 0.6, 2, 6:  # the sampler may take longer to start than the first program runs
    second = work.format("second", 2 * seconds) + "second()"
    first = work.format("first", seconds) + f"first(); os.execl(sys.executable, 'python', '-c', {second!r})"
    target = subprocess.Popen([sys.executable, "-c", first])
    result = run(SAMPLER, "-p", target.pid, "-f", "folded")
    if ";first " in result[0]:
        break
finish(result)
""")
    assert {"first", "second"} <= {name for stack in parse_folded(stacks) for name in functions(stack)}
    assert "has ended" in messages


def test_thread_that_makes_large_writes_is_not_stopped(in_sandbox):
    library = build("liblarge_calls.so", "large_calls.c", "-shared", "-fPIC", "-lutil")
    (stacks,) = in_sandbox(f"""
target = start(sys.executable, "-B", "{TARGETS}/large_calls.py", "{library}", "write", "mixed")
while target.stdin.write("\\n") and int(target.stdout.readline().split()[0]) < 2:
    pass
stacks = ""
while "compute" not in stacks:
    stacks, _ = record(target, "-r", 500)
finish(stacks)
""")
    computing = [stack for stack in parse_folded(stacks) if "compute" in functions(stack)]
    assert not [stack for stack in computing if NOT_STOPPED not in stack[-1]]


def test_process_whose_main_thread_has_ended_is_no_zombie(in_sandbox):
    (message,) = in_sandbox(f"""
target = start("{build("hazards", "hazards.c", "-pthread")}", "zombie-leader")
while "zombie" not in open(f"/proc/{{target.pid}}/status").read():
    time.sleep(0.01)
finish(subprocess.run([PSTACK, str(target.pid)], capture_output=True, text=True).stderr)
""")
    assert "the main thread of process" in message and "lists no other" in message
