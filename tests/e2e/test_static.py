"""make static and make wheel."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import matrix
from harness import BUILD, CPU, PSTACK, SOURCE, Target, build, parse_folded, run
from terminal import Terminal

PROGRAMS = ["pstack-mixed", "poorman-sample"]
STATIC = BUILD / "static"
LIBRARIES = {"libc6-dev", "libelf-dev", "libdw-dev", "libunwind-dev", "libiberty-dev", "libncurses-dev", "liblz4-dev",
             "libzstd-dev", "libbpf-dev", "libprotobuf-c-dev", "libjson-c-dev"}
pytestmark = pytest.mark.needs("dpkg-query", "flock", "infocmp")


@pytest.fixture(scope="module", autouse=True)
def wheel(pytestconfig):
    # A guest's is built by its host. Other test processes may ask for it at the same time.
    if not pytestconfig.getoption("guest"):
        run("flock", "Makefile", "make", "wheel", cwd=BUILD, env={**os.environ, "MAKEFLAGS": ""})
    return next(STATIC.glob(f"*_{CPU}.whl"))


@pytest.fixture
def bare(tmp_path):
    """Starts a command line in a root that holds /proc and the two programs."""
    (tmp_path / "proc").mkdir()
    for name in PROGRAMS:
        shutil.copy(STATIC / name, tmp_path)
    return ["unshare", "--mount", "sh", "-ec", 'mount -t proc proc "$0/proc"; exec chroot "$0" "$@"', tmp_path]


@pytest.mark.needs("root", "unshare")
@pytest.mark.ways
def test_only_proc_is_needed(system_python, bare, capture):
    with system_python.start("deep.py", 1, "spin", "main").wait_until_spinning() as target:
        process = json.loads(run(*bare, "/pstack-mixed", "--json", "--capture", capture, target.pid).stdout)
        profile = run(*bare, "/poorman-sample", "-p", target.pid, "-d", 0.3, "-f", "folded", "--capture", capture)
    wanted = r"native_stay.*descend.*native_call.*descend.*<module>"
    assert process["threads"][0]["complete"] and re.search(wanted, json.dumps(process))
    assert re.search(wanted, " ".join(reversed(parse_folded(profile.stdout).most_common(1)[0][0])))


@pytest.mark.needs("root", "unshare")
@pytest.mark.parametrize("terminal_type", ["linux", "screen-256color"])
def test_top_without_terminfo_or_locale(system_python, bare, terminal_type):
    wide = "\u4e2d" * 40
    wanted = {"thread": "t", "frames": [["\u4e2d\u6587", "/short.py"], [wide, "/long.py"]]}
    with system_python.start("names.py", json.dumps(wanted)) as target:
        with Terminal(*bare, "/poorman-sample", "-p", target.pid, "--top", "--mode", "wall",
                      env={"TERM": terminal_type, "LC_ALL": "C"}) as terminal:
            # The column of names is 33 wide, and the next starts in its place.
            terminal.wait_for(f"py +{wide[:15]}\\.\\.  /long.py")
            terminal.wait_for("py +\u4e2d\u6587 {30}/short.py")
            terminal.type("q")
            assert terminal.wait_for_exit() == 0


@pytest.mark.needs("root", "unshare")
def test_top_starts_a_command_without_tmp_or_dev(bare, tmp_path):
    shutil.copy(build("stacks", "stacks.c", "-pthread", "-static"), tmp_path)
    with Terminal(*bare, "/poorman-sample", "--top", "--mode", "wall", "--", "/stacks", "plain", "spin") as terminal:
        terminal.wait_for("outer")


def test_nothing_is_loaded(system_python, tmp_path):
    """Though the system has all that could be: a module for the encoding, and libdebuginfod."""
    script = tmp_path / "coded.py"
    script.write_bytes("# coding: koi8-r\nprint(flush=True); input()  # \u0436\n".encode("koi8-r"))
    with Target(system_python.path, script).wait_until_blocked() as target:
        result = run(STATIC / "pstack-mixed", "--source", target.pid,
                     env={"DEBUGINFOD_URLS": "file:///nowhere", "LD_DEBUG": "files", "LC_ALL": "C.UTF-8"})
    assert "this static program does not fetch" in result.stderr and "file=" not in result.stderr
    assert "input()  # \\xd6\n" in result.stdout


@pytest.mark.needs("make")  # it compares with the packages of the machine that built them
def test_notices():
    text = run(STATIC / "pstack-mixed", "--licenses").stdout
    assert text == run(STATIC / "poorman-sample", "--licenses").stdout and "--licenses" in run(
        STATIC / "pstack-mixed", "--help").stdout
    linked = LIBRARIES - {"libbpf-dev"} if "-lbpf" not in (BUILD / "Makefile").read_text() else LIBRARIES
    for source in run("dpkg-query", "-W", "-f", "${source:Package} ${source:Version}\n", *linked).stdout.splitlines():
        assert f"==== {source} ====" in text and source.replace(" ", "=") in text
    for licence in "LGPL-2.1", "LGPL-3", "GPL-3":
        with open(f"/usr/share/common-licenses/{licence}") as file:
            assert file.read().rstrip() in text
    assert "make static" in text and b"INPUTRC" not in (STATIC / "pstack-mixed").read_bytes()


def test_notices_of_a_sysroot_and_of_a_cross_compilers_library(tmp_path):
    files = {"etc/os-release": 'PRETTY_NAME="Other System 1"',
             "usr/lib/libone.a": "", "usr/lib/libstray.a": "", "usr/share/doc/libone-cross/copyright": "One's terms",
             "var/lib/dpkg/info/libone-cross.list": "/usr/lib/libone.a\n",
             "var/lib/dpkg/status": "Package: libone-cross\nStatus: install ok installed\nArchitecture: all\n"
                                    "Version: 1.2-3cross1\nSource: rules (7)\n"
                                    "Built-Using: tool (= 1.2), one (= 1.2-3), linux (= 6.1-1)\n"}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)

    def notices(archive):
        return run(sys.executable, SOURCE / "packaging/notices.py", "9.9", "aarch64", SOURCE / "LICENSE",
                   tmp_path / "usr/lib" / archive, check=False)
    text = notices("libone.a").stdout
    assert "Other System 1 packages them:\n\n  one 1.2-3: libone.a\n" in text and "--host=aarch64-linux-gnu" in text
    assert "source \\\n    one=1.2-3 \\\n    rules=7\n" in text and "==== one 1.2-3 ====\n\nOne's terms" in text
    assert "no package holds" in notices("libstray.a").stderr
    (tmp_path / "usr/share/doc/libone-cross/copyright").unlink()
    refusal = notices("libone.a")
    assert refusal.returncode == 1 and "which the notice of libone-cross needs" in refusal.stderr


def test_pip_installs_the_wheel(system_python, wheel, tmp_path):
    copy = tmp_path / wheel.name
    run("flock", BUILD / "Makefile", "cp", wheel, copy)
    run(system_python.path, "-m", "venv", "--without-pip", tmp_path / "venv")
    pip, *_ = (*Path("/usr/share/python-wheels").glob("pip-*"),
               *matrix.CACHE.glob("conda-3.12/lib/python3.12/ensurepip/_bundled/pip-*"))
    run(tmp_path / "venv/bin/python", pip / "pip", "install", "--no-index", "--no-cache-dir", copy)
    assert run(tmp_path / "venv/bin/pstack-mixed", "--version").stdout == run(PSTACK, "--version").stdout
    notices = run(tmp_path / "venv/bin/poorman-sample", "--licenses").stdout
    assert next(tmp_path.rglob("NOTICES")).read_text() == notices
    assert f"musllinux_1_1_{CPU}" in wheel.name  # which is what pip goes by on musl
