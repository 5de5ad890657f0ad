"""Cores as compressors write them with other options than their defaults."""

import random
import struct
import subprocess

import pytest

from harness import PSTACK, Target, build, run, run_gdb

pytestmark = pytest.mark.needs("gdb", "zstd", "pzstd", "lz4", "xz", "gzip")
# More than a block of `lz4 -l`, and than the pieces in which we read.
FILLER_SIZE = 9 << 20


def packed_by(command):
    return lambda data: subprocess.run(command.split(), input=data, capture_output=True, check=True).stdout


def in_two_parts(command, before=b"", after=b""):
    return lambda data: b"".join(before + packed_by(command)(part) + after for part in (data[:5000], data[5000:]))


SKIPPABLE_FRAME = struct.pack("<II", 0x184d2a5f, 5) + b"notes"
PACKERS = {
    **{command: packed_by(command) for command in [
        "pzstd -1 -p2", "zstd --long=31", "zstd --rsyncable --no-check", "lz4 -l", "lz4 -BD -BX -B4 --no-frame-crc",
        "xz -0 -T2 --block-size=1MiB --check=sha256", "xz --x86 --lzma2=preset=0", "xz -0 --format=lzma",
        "gzip -1 --rsyncable"]},
    "zstd among skippable frames": in_two_parts("zstd", 2 * SKIPPABLE_FRAME, SKIPPABLE_FRAME),
    "lz4 among skippable frames": in_two_parts("lz4", 2 * SKIPPABLE_FRAME, SKIPPABLE_FRAME),
    "lz4 -l twice": in_two_parts("lz4 -l"),
    "xz with padding": in_two_parts("xz -0", after=bytes(8)),
    "gzip with padding": lambda data: packed_by("gzip -1")(data) + bytes(512),
}


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    """The bytes of a core, whose segments follow a filler, and the dump that they give."""
    path = tmp_path_factory.mktemp("packed") / "core"
    with Target(build("stacks", "stacks.c", "-g", "-pthread"), "plain", "read").wait_until_blocked() as target:
        run_gdb("gdb", ["-p", target.pid], f"gcore {path}", plugin=False)
    data = bytearray(path.read_bytes())
    (table,), (entry_size, count) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<HH", data, 54)
    end = table + entry_size * count
    for offset_field in range(table + 8, end, entry_size):
        struct.pack_into("<Q", data, offset_field, struct.unpack_from("<Q", data, offset_field)[0] + FILLER_SIZE)
    data[end:end] = random.Random(1).randbytes(1024) * (FILLER_SIZE // 1024)
    expected = run(PSTACK, "--core", path).stdout
    assert " leaf " in expected
    return bytes(data), expected


@pytest.mark.parametrize("packer", PACKERS)
def test_core_reads_like_the_plain_one(core, packer, tmp_path):
    data, expected = core
    packed = PACKERS[packer](data)
    (tmp_path / "core").write_bytes(packed)
    result = run(PSTACK, "--core", tmp_path / "core")
    assert (result.stdout, result.stderr) == (expected, "")
    (tmp_path / "core").write_bytes(packed.rstrip(b"\0")[:-20])
    assert "cut short" in run(PSTACK, "--core", tmp_path / "core", check=False).stderr


def test_core_that_needs_a_dictionary(core, tmp_path):
    (tmp_path / "dictionary").write_bytes(core[0][:4096])
    (tmp_path / "core").write_bytes(packed_by(f"zstd -D {tmp_path}/dictionary")(core[0]))
    result = run(PSTACK, "--core", tmp_path / "core", check=False)
    assert result.returncode == 1 and "needs a dictionary" in result.stderr
