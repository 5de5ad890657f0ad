"""Real jobs and servers, dumped through real launchers and merged. Each runs on hosts of the test's own."""

import contextlib
import http.client
import json
import os
import re
import shlex

import pytest

import web
from harness import PSTACK, TARGETS, TIMEOUT, line_of, run, wait_until
from hosts import Host

MPIRUN = "mpirun.openmpi --allow-run-as-root --oversubscribe".split()


@pytest.fixture
def shard(tmp_path):
    """A file that nobody can open."""
    os.mkfifo(tmp_path / "shard-7")
    return tmp_path / "shard-7"


def merge_when(runner, dump_command, options, pattern):
    """For a job that is on its way to a hang. Gives the lines above the stacks."""
    pipeline = f"{shlex.join(map(str, dump_command))} | {shlex.join([str(PSTACK), '--from', '-', '--merge', *options])}"

    def attempt():
        text = runner("bash", "-o", "pipefail", "-c", pipeline).stdout
        print(text.split("\n\n")[0])
        return re.match(pattern, re.sub(r"[^\s(]*/(?=\w+_job\.py)", "", text.split("\n\n")[0]) + "\n")
    return wait_until(attempt, "the job hangs")


@pytest.mark.needs("root", "mpirun.openmpi")
def test_mpi_job_through_mpirun(system_python, shard):
    with Host("head") as host:
        on_its_node = 'hostname node$((OMPI_COMM_WORLD_RANK / 2)) && exec "$@"'
        host.start(*MPIRUN, "-np", "4", "unshare", "--uts", "sh", "-c", on_its_node, "sh", system_python.path,
                   TARGETS / "mpi_job.py", "2", shard)
        merge_when(host.run, [*MPIRUN, "-np", 2, PSTACK, "--json", "--locals=step", "--match", "mpi_job.py"],
                   ["--locals=step"],
                   rf"1 of 4 ranks \(2, on node1\)   mpi_job.py:{line_of('mpi_job.py', '# loads')}  load .* > io.open\n"
                   rf"    waits to open {shard}\n"
                   r"(    .*\n)*"
                   rf"3 of 4 ranks \(0-1, 3, on node0 and node1\)   mpi_job.py:{line_of('mpi_job.py', '# reduces')}  "
                   r"\S*allreduce\n    solve: step = 3\n")


@pytest.mark.needs("root", "pdsh")
def test_hosts_through_pdsh_with_one_that_does_not_answer(system_python, shard, tmp_path):
    with contextlib.ExitStack() as stack:
        for number in range(3):
            host = stack.enter_context(Host(f"node{number}"))
            for rank in 2 * number, 2 * number + 1:
                host.start(system_python.path, TARGETS / "ranks.py", "load" if rank == 3 else "barrier", shard,
                           env={"RANK": str(rank), "WORLD_SIZE": "8"})
            (tmp_path / host.name).write_text(f'exec {shlex.join(host.wrapper)} "$@"\n')
        (tmp_path / "node3").write_text("echo 'connect: No route to host'; exit 255\n")
        merge_when(run, ["pdsh", "-R", "exec", "-w", "node[0-3]", "sh", tmp_path / "%h", PSTACK, "--json",
                         "--all-python"], [],
                   r"2 of 8 ranks \(6-7\)   did not answer\n"
                   r"1 of 8 ranks \(3, on node1\) .*  load .*\n"
                   rf"    waits for its worker \d+ \(inferred\), which waits to open {shard}, .*\n"
                   r"5 of 8 ranks \(0-2, 4-5, on node0, node1 and node2\) .*  barrier ")


@pytest.mark.needs("root")
@pytest.mark.pythons("large")
def test_torchrun_with_gloo(python, shard):
    with Host("node17") as host:
        host.start(python.path, "-m", "torch.distributed.run", "--nproc-per-node=4", "--master-addr=127.0.0.1",
                   "--master-port=29500", TARGETS / "ddp_job.py", "2", shard, env={"GLOO_SOCKET_IFNAME": "lo"})
        merge_when(host.run, [PSTACK, "--json", "--locals=step", "--match", "ddp_job.py"], ["--locals=step"],
                   rf"1 of 4 ranks \(2, on node17\)   ddp_job.py:{line_of('ddp_job.py', '# loads')}  \S+__next__.*\n"
                   rf"    waits for its worker \d+ \(inferred\), which waits to open {shard}, .*\n"
                   r"    train: step = 2\n"
                   rf"3 of 4 ranks \(0-1, 3, on node17\)   ddp_job.py:{line_of('ddp_job.py', '# reduces')}  "
                   r"Tensor.backward > gloo::allreduce .*\n"
                   r"    train: step = 3\n")


@pytest.mark.pythons("web")
def test_gunicorn_tree(python, shard):
    with web.gunicorn(python, "stuck_site:application", 4, shard.parent) as site:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", site.port, timeout=TIMEOUT)) as client:
            client.request("GET", str(shard))

            def merged():
                lines = run(PSTACK, "--merge", "--json", "--subprocesses", site.pid).stdout.splitlines()
                found = [json.loads(line) for line in lines]
                places = [(len(group["processes"]), group.get("function")) for group in found]
                settled = [(1, "SyncWorker.run_for_one"), (1, "Arbiter.run"), (3, "SyncWorker.run_for_one")]
                return places == settled and "io.open" in str(found) and found
            stuck, master, idle = wait_until(merged, "a worker is stuck, and the others are idle")
            text = run(PSTACK, "--merge", "--subprocesses", site.pid).stdout
            shard.write_text("")
    assert master["processes"][0]["pid"] == site.pid and stuck["line"] != idle["line"]
    assert re.match(rf"1 of 5 processes \({stuck['processes'][0]['pid']}\)   .* > application \(.*\) > io.open\n"
                    rf"    waits to open {shard}\n1 of 5 processes \({site.pid}\) ", text)
    assert {int(pid) for pid in re.findall(r"^Process (\d+):", text, re.M)} == {
        group["processes"][0]["pid"] for group in (stuck, master, idle)}
