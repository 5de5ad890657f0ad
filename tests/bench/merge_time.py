"""The time and memory that --merge takes for thousands of ranks. With PyTorch installed, the dumps are of its ranks."""

import json
import os
import subprocess
import time

import matrix
from common import ROUNDS, interpreter, print_table
from harness import PSTACK, SCRATCH, TARGETS, dump, wait_until
from hosts import Host

COUNTS = 4096, 40960
RANKS_ON_A_HOST = 8
KB_PER_MB = 1024


def dump_pytorch():
    """Gives a rank that waits for a batch, and one that waits in a collective."""
    os.mkfifo(SCRATCH / "shard")
    with Host("node") as host:
        host.start(interpreter("large").path, "-m", "torch.distributed.run", "--nproc-per-node=2",
                   "--master-addr=127.0.0.1", "--master-port=29500", TARGETS / "ddp_job.py", "0", SCRATCH / "shard",
                   env={"GLOO_SOCKET_IFNAME": "lo"}, stderr=subprocess.DEVNULL)

        def ranks():
            lines = host.run(PSTACK, "--json", "--locals=step", "--match", "python -u").stdout.splitlines()
            return "finalize_backward" in lines[1] and [json.loads(line) for line in lines[:2]]
        return wait_until(ranks, "the job hangs")


def dump_threads():
    with interpreter("system").start("threads.py", 0).wait_until_blocked() as odd:
        with interpreter("system").start("threads.py", 8).wait_until_blocked() as usual:
            return dump(odd), dump(usual)


def save(path, odd, usual, count):
    with open(path, "w") as file:
        for rank in range(count):
            print(json.dumps({**(usual if rank else odd), "rank": rank, "world_size": count, "pid": 1000 + rank,
                              "host": f"node{rank // RANKS_ON_A_HOST}"}), file=file)


def merge(path):
    """Seconds and megabytes."""
    start = time.monotonic()
    process = subprocess.Popen([PSTACK, "--merge", "--from", path], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.monotonic() - start, usage.ru_maxrss / KB_PER_MB


if __name__ == "__main__":
    has_pytorch = matrix.special_interpreters()["large"].exists() and os.geteuid() == 0
    odd, usual = dump_pytorch() if has_pytorch else dump_threads()
    seconds, notes = {}, {}
    for count in COUNTS:
        save(SCRATCH / "dumps.json", odd, usual, count)
        name = f"{count:,} dumps"
        seconds[name], megabytes = zip(*(merge(SCRATCH / "dumps.json") for _ in range(ROUNDS)))
        notes[name] = f"{max(megabytes):.0f} MB"
    print_table(f"Merging dumps of {len(json.dumps(usual)) / 1000:.0f} kB each", "s", seconds, notes)
