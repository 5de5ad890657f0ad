"""A dump's host, time, parent and rank."""

import datetime
import json
import os
import re
import socket
import time

import pytest

from harness import PSTACK, TARGETS, Target, build, dump, dumping_core_in, run, wait_for_core
from hosts import Host

SLURM_STEP = "SLURM_PROCID=1 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 SLURM_NTASKS=64"
OPEN_MPI = "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=16"
NONE = None, None
RANKS = {
    "RANK=0 WORLD_SIZE=8 LOCAL_RANK=7": (0, 8),
    "PMI_RANK=2 PMI_SIZE=4": (2, 4),
    SLURM_STEP: (1, 2),
    "SLURM_PROCID=0 SLURM_STEP_ID=3 SLURM_NTASKS=4": (0, 4),
    "SLURM_PROCID=3 SLURM_NTASKS=4": (3, 4),
    # One launcher under another.
    f"{SLURM_STEP} RANK=11 WORLD_SIZE=32": (11, 32),
    f"{OPEN_MPI} RANK=11 WORLD_SIZE=32": (11, 32),
    f"{SLURM_STEP} {OPEN_MPI} PMIX_RANK=5": (5, 16),
    f"{SLURM_STEP} PMI_RANK=2 PMI_SIZE=4": (2, 4),
    f"{SLURM_STEP} PMIX_RANK=9 PMIX_NAMESPACE=prterun-node1-77@1": (9, None),
    f"{SLURM_STEP} PMIX_RANK=1 PMIX_NAMESPACE=slurm.pmix.77.0": (1, 2),
    # The script of sbatch, and the shell of salloc.
    "SLURM_PROCID=0 SLURM_NTASKS=64": NONE,
    "SLURM_PROCID=0 SLURM_STEP_ID=4294967290 SLURM_STEP_NUM_TASKS=1": NONE,
    # Strays, and numbers that are none.
    f"RANK=3 {OPEN_MPI}": (5, 16),
    f"RANK=-1 WORLD_SIZE=8 {OPEN_MPI}": (5, 16),
    "RANK=3 PMI_SIZE=8": NONE,
    "LOCAL_RANK=1 RANKS=1 WORLD_SIZE=8": NONE,
    "RANK=8 WORLD_SIZE=8": NONE,
    "RANK= WORLD_SIZE=8": NONE,
    "RANK=1x WORLD_SIZE=8": NONE,
    "RANK=1 WORLD_SIZE=4294967304": NONE,
    f"RANK={'0' * 100}1 WORLD_SIZE=8": NONE,
}


def rank_in(process):
    return process.get("rank"), process.get("world_size")


def start_ranked(python, *settings, wrapper=()):
    """With nothing else in its environment, since the tests themselves may be a job's."""
    return Target(*wrapper, "env", "-i", *settings, python.path, TARGETS / "ranked.py")


@pytest.mark.needs("readelf")
def test_host_time_parent_and_start(system_python):
    with start_ranked(system_python).wait_until_blocked() as target:
        before = time.time()
        process = dump(target)
        after = time.time()
        start_ticks = int(target.proc("stat").split()[21])
        heading = run(PSTACK, target.pid).stdout.split("\n")[0]
    assert process["host"] == socket.gethostname()
    assert (process["ppid"], process["start_ticks"]) == (os.getpid(), start_ticks)
    taken = datetime.datetime.strptime(process["time"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
    assert before - 0.001 <= taken <= after + 0.001
    assert rank_in(process) == NONE and heading.endswith(f"ranked.py  (CPython {system_python.release})")

    notes = run("readelf", "-n", system_python.path).stdout
    in_python = [frame for frame in process["threads"][0]["frames"] if frame.get("module", "").startswith("python")]
    assert {frame["build_id"] for frame in in_python} == set(re.findall(r"Build ID: (\w+)", notes))


def test_launchers_and_their_precedence(system_python):
    with start_ranked(system_python) as target:
        found = {}
        for settings in RANKS:
            target.ask(f"set_only({settings!r})")
            found[settings] = rank_in(dump(target.wait_until_blocked(), "--python-only"))
    assert found == RANKS


@pytest.mark.slow
@pytest.mark.pythons("system", "conda-2.7", "conda-3.12", "pypy-3.9")
def test_rank_follows_changes_and_outlives_a_new_title(python):
    filler = [f"SERVICE_{number}=x" for number in range(300)]
    with start_ranked(python, *filler, "TOKEN=hunter2", "RANK=1", "WORLD_SIZE=4") as target:
        assert rank_in(dump(target)) == (1, 4)
        target.ask("del os.environ['RANK']")
        assert rank_in(dump(target)) == (1, 4)
        target.ask("os.environ['RANK'] = '3'; set_title(b'trainer')")
        assert "RANK" not in target.proc("environ")
        text, as_json = (run(PSTACK, "--debug", *options, target.pid) for options in ([], ["--json"]))
    assert re.match(rf"Process {target.pid}: trainer  \(.*\)  rank 3 of 4, on {re.escape(socket.gethostname())}\n",
                    text.stdout)
    assert rank_in(json.loads(as_json.stdout)) == (3, 4)
    assert not re.search("hunter2|TOKEN|SERVICE_", text.stdout + text.stderr + as_json.stdout + as_json.stderr)


def test_rank_of_a_static_program_without_symbols():
    program = build("stacks", "stacks.c", "-pthread", "-static", "-s")
    with Target("env", "-i", "PMI_RANK=2", "PMI_SIZE=3", program, "plain", "epoll_wait") as target:
        assert rank_in(dump(target)) == (2, 3)


@pytest.mark.kernel_cores
def test_core(system_python, tmp_path):
    with start_ranked(system_python, "RANK=2", "WORLD_SIZE=4", wrapper=dumping_core_in(tmp_path)) as target:
        target.process.stdin.write(b"os.abort()\n")
        core = wait_for_core(target, tmp_path)
    process = json.loads(run(PSTACK, "--json", "--core", core).stdout)
    assert rank_in(process) == (2, 4) and process["ppid"] == os.getpid()
    assert not {"host", "time", "start_ticks"} & set(process)

    try:
        os.setxattr(core, "user.coredump.hostname", b"node\x1b17")
    except OSError:
        return  # systemd-coredump could not have labelled a core on this file system either
    for timestamp in b"1700000000000000", b"1700000000":
        os.setxattr(core, "user.coredump.timestamp", timestamp)
        heading = run(PSTACK, "--core", core).stdout.split("\n")[0]
        assert heading.endswith(r"  rank 2 of 4, on node\x1b17, at 2023-11-14 22:13:20 UTC")


@pytest.mark.needs("root")
def test_host_is_where_the_id_is_valid(system_python):
    renamed = "unshare", "--uts", "sh", "-c", 'hostname pod && exec "$@"', "-"
    with start_ranked(system_python, wrapper=renamed) as target:
        assert dump(target)["host"] == "pod"
    with Host("node17") as host:
        target = host.start(system_python.path, TARGETS / "ranked.py")
        inside = json.loads(host.run(PSTACK, "--json", target.greeting).stdout)
        outside = json.loads(run(PSTACK, "--json", target.proc("children").strip()).stdout)
    assert (inside["host"], outside["host"]) == ("node17", socket.gethostname())


@pytest.mark.needs("root", "mpirun.openmpi")
def test_mpi_job_dumped_by_several_copies_at_once(system_python, tmp_path):
    """With ptrace, and busy ranks, each copy has to stop the threads that the others stop."""
    script = tmp_path / "train.py"
    script.write_text("import os\nos.write(1, b'%s %d\\n' % (os.environb[b'PMIX_RANK'], os.getpid()))\n"
                      "while True: pass\n")
    mpirun = ["env", f"TMPDIR={tmp_path}", "mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to",
              "none"]
    with Host("node17") as host:
        job = host.start(*mpirun, "-np", "2", system_python.path, script)
        pids = dict(map(int, line.split()) for line in (job.greeting, job.read_line()))
        # Each copy has a file of its own, since mpirun may mix long lines.
        result = host.run(*mpirun, "-np", 3, "sh", "-c", f"exec {PSTACK} --json --python-only --capture ptrace "
                          f"--match train.py >{tmp_path}/dumps.$PMIX_RANK", input="")
    assert "pstack-mixed" not in result.stderr
    for copy in range(3):
        processes = [json.loads(line) for line in (tmp_path / f"dumps.{copy}").read_text().splitlines()]
        assert sorted((*rank_in(process), process["pid"], process["host"]) for process in processes) == [
            (rank, 2, pids[rank], "node17") for rank in range(2)]
        assert all(process["threads"][0]["state"] == "running" for process in processes)
