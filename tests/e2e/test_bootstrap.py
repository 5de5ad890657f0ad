"""Which packages bootstrap asks for. The package tools and the build are stand-ins, so nothing is installed."""

import os
import shutil

import pytest

from harness import SOURCE, run

ARM_GUEST_PACKAGES = set("qemu-system-arm cpio gcc-aarch64-linux-gnu g++-aarch64-linux-gnu flex bison bc".split())


@pytest.fixture
def bootstrap(tmp_path):
    """Gives the result, and the words of the command that installs."""
    def start(*options, cpu="x86_64", architecture="amd64", foreign="", installed="nothing"):
        scripts = {"uname": f"echo {cpu}", "sudo": '"$@"', "make": "", "python3": "", "apt-cache": "",
                   "configure": 'echo configure "$@"',
                   "apt-get": 'test "$1" = update || echo "$@" >asked',
                   "dpkg": f'test "$1" = --print-architecture && echo {architecture} || echo {foreign}',
                   "dpkg-query": f'test "$4" = {installed} && echo install ok installed'}
        for name, script in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)
        asked = tmp_path / "asked"
        asked.write_text("")
        result = run(shutil.copy(SOURCE / "bootstrap", tmp_path), *options, cwd=tmp_path, check=False,
                     env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
        return result, set(asked.read_text().split())
    return start


def test_cross_build_gets_the_other_cpus_libraries(bootstrap):
    for options in ["--host=aarch64-linux-gnu"], ["--host", "aarch64-linux-gnu"]:
        result, asked = bootstrap(*options, foreign="arm64")
        assert result.returncode == 0 and result.stdout.endswith(f"configure {' '.join(options)}\n")
        assert {"gcc-aarch64-linux-gnu", "libdw-dev:arm64", "clang", "--no-remove"} <= asked
        assert not [word for word in asked if word.endswith(":amd64")]


@pytest.mark.parametrize("options, complaint", [
    (["--host=aarch64-linux-gnu"], "dpkg --add-architecture arm64"),
    (["--host=riscv64-linux-gnu"], "no packages for --host=riscv64-linux-gnu"),
    (["--host=aarch64-linux-gnu", "--tests"], "exclude each other"),
])
def test_cross_build_is_refused(bootstrap, options, complaint):
    result, asked = bootstrap(*options)
    assert result.returncode == 1 and complaint in result.stderr and not asked and not result.stdout


def test_arm_guests_are_provided_for_unless_that_removes_gcc_multilib(bootstrap):
    assert ARM_GUEST_PACKAGES <= bootstrap("--tests")[1]
    result, asked = bootstrap("--tests", installed="gcc-multilib")
    assert result.returncode == 0 and "conflicts with gcc-multilib" in result.stderr
    assert "libc6-dev-arm64-cross" in asked and not ARM_GUEST_PACKAGES & asked


def test_arm_machine_needs_no_cross_compiler(bootstrap):
    result, asked = bootstrap("--tests", "--host=aarch64-linux-gnu", cpu="aarch64", architecture="arm64")
    assert result.returncode == 0 and {"gcc", "libdw-dev:arm64", "libc6-dev-amd64-cross"} <= asked
    assert not ARM_GUEST_PACKAGES & asked
