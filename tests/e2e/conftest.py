import collections
import functools
import importlib.metadata
import importlib.util
import inspect
import os
import re
import shutil
import signal
import zlib
from pathlib import Path

import pytest

import harness
import java
import matrix

# A guest has no browser, nor the module that drives one.
collect_ignore = ["test_page.py"] * harness.IS_EMULATED
INTERPRETERS = matrix.interpreters()
JDKS = {"jdk-system": Path(shutil.which("javac") or "/usr/bin/javac"), **matrix.JDKS}
# Of harness.TIMEOUT. A test with several waits may take more than one.
LONGEST_EMULATED_TEST = 3
SLOW_STRIDE = 4
WAYS = "kernel", "ptrace"
# A test that calls one of these runs under each way of capturing.
SAMPLING_HELPERS = {"sample", "sample_at_least", "share_of_samples", "start_sampler", "recordings"}
# These take thousands of stacks, through code that quicker tests reach too.
TOO_SLOW_FOR_SANITIZERS = ("every_instruction", "perf_trampolines", "soak", "shell_and_gdb", "at_random_stops",
                           "contention_is_no_deadlock", "numba_functions_without", "no_stale_exact_line",
                           "samples_under_assembly", "hot_loop_with_an_inlined_call", "samples_of_cpythons_jit",
                           "matrix_product_is_charged", "shares_agree_with", "memory_is_bounded_under",
                           "every_call_is_in_the_source", "delegates_to_its_own_kind", "greenlets_in_a_tight_loop",
                           "test_threads_that_come_and_go", "stack_beyond_the_copy", "django_under_gunicorn",
                           "exec_from_a_thread", "5000_threads", "stack_is_larger_than", "old_thread_keeps",
                           "unbuffered_print_loses", "with_true_callers", "unknown_jvm",
                           "interpreted_frames_have_exact", "over_a_jvms_core", "restless_virtual")
OF_DAMAGED_INPUT = ("test_damage.py", "test_saved.py", "test_from.py", "test_core.py", "test_out_of_memory.py",
                    "test_units.py")
CORE_PATTERN = Path("/proc/sys/kernel/core_pattern")
CONDITIONS = {"root": lambda: os.geteuid() == 0, "pprof": matrix.GO.exists, "speedscope": matrix.SPEEDSCOPE.exists,
              "flamegraph.pl": matrix.FLAMEGRAPH_PL.exists, "glibc-2.17": matrix.OLD_GLIBC.exists,
              **{f"libunwind-{version}": prefix.exists for version, prefix in matrix.LIBUNWINDS.items()},
              "bash-completion": matrix.BASH_COMPLETION.exists, "bpf": harness.has_kernels_copy,
              "perfetto": matrix.PERFETTO.exists,
              "py-spy": matrix.PY_SPY.exists, "two CPUs": lambda: len(os.sched_getaffinity(0)) > 1,
              "a real CPU's speed": lambda: not harness.IS_EMULATED,
              **{name: functools.partial(importlib.util.find_spec, name) for name in ("aiohttp", "uvloop")},
              "runsc": matrix.RUNSC.exists, "a system Python of 3.10": lambda: load("system").version >= (3, 10),
              "a system greenlet of 1.0": lambda: any(not found.version.startswith("0.")
                                                      for found in importlib.metadata.distributions(name="greenlet"))}


def lacking(what):
    """CI has everything, so there a skip would hide a broken installation."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is missing; see docs/testing.md")


@functools.cache
def find_program(name):
    """An interpreter, a GDB or a JDK of the matrix. None if it is missing, or is not to be had for this CPU."""
    programs = {**INTERPRETERS, **matrix.special_interpreters(), **matrix.GDBS, **JDKS}
    path = programs.get(matrix.STAND_INS.get(name, name))
    return path if path and path.exists() else None


def load(name):
    return harness.python_at(find_program(name) or lacking(f"the interpreter {name}"))


def pytest_addoption(parser):
    parser.addoption("--short", action="store_true", help="each test once, and none of the slowest; for the sanitizers")
    parser.addoption("--half", action="store_true", help="with --short: half of the tests, and all of damaged input")
    parser.addoption("--full", action="store_true", help="every variant of the slow tests, and of those on pyenv")
    parser.addoption("--own-programs-only", action="store_true",
                     help="only the variants for this system's Python and GDB; for make check-systems")
    parser.addoption("--large", action="store_true", help="only the tests on PyTorch and the like; else none of them")
    parser.addoption("--guest", help="each test once, in a variant that this guest of make check-aarch64 can run")
    parser.addoption("--without-plugin", action="store_true", help="for a GDB that cannot load this build's plugin")


def uses_own_programs(item):
    variant = item.callspec.params if hasattr(item, "callspec") else {}
    return (variant.get("python", "system") == "system" and variant.get("gdb", "gdb-system") == "gdb-system"
            and variant.get("libunwind", "own") == "own" and "newer_libc" not in variant
            and variant.get("jdk", "jdk-system") == "jdk-system")


def has_its_programs(item):
    variant = item.callspec.params if hasattr(item, "callspec") else {}
    return (all(find_program(variant[name]) for name in ("python", "gdb", "newer_libc") if name in variant)
            and (variant.get("libunwind", "own") == "own" or shutil.which("make"))
            and (variant.get("capture") != "kernel" or harness.has_kernels_copy()))


def suits_this_cpu(item):
    return all(harness.CPU in marker.args for marker in item.iter_markers("cpu"))


def needs_large_packages(item):
    return hasattr(item, "callspec") and item.callspec.params.get("python") == "large"


def is_on_pyenv(item):
    """The matrix has another build of each of its versions."""
    return hasattr(item, "callspec") and item.callspec.params.get("python", "").startswith("pyenv-")


def take_turn(variants, turn):
    return variants and variants[turn % min(SLOW_STRIDE, len(variants))::SLOW_STRIDE]


def one_for_each_way(variants, turn):
    """The ways get different interpreters, where there are several."""
    by_way = collections.defaultdict(list)
    for item in variants:
        by_way[item.callspec.params.get("capture") if hasattr(item, "callspec") else None].append(item)
    return [some[(turn + place * len(some) // 2) % len(some)] for place, some in enumerate(by_way.values())]


def file_of(item):
    return Path(item.module.__file__).name


def suits_sanitizers(item):
    # GDB cannot load a sanitized library unless ASan is preloaded, and with that its gcore hangs.
    # ASan cannot run under a limit on addresses.
    return (file_of(item) not in ("test_gdb.py", "test_build.py", "test_memory_limit.py", "test_static.py",
                                  "test_libunwind.py", "test_systems.py", "test_old_gdb.py")
            and "gdb" not in item.fixturenames
            and not re.search("|".join(TOO_SLOW_FOR_SANITIZERS), item.name))


def pytest_collection_modifyitems(config, items):
    """Tests take turns among their variants, so that between them they still cover the matrix.

    A test's turn depends on its own name alone: adding a test changes no other, and all of xdist's workers agree.
    """
    items[:] = [item for item in items if needs_large_packages(item) == config.getoption("large")]
    items[:] = filter(suits_this_cpu, items)
    if config.getoption("without_plugin"):
        items[:] = [item for item in items if "gdb" not in item.fixturenames]
    variants = collections.defaultdict(list)
    for item in filter(uses_own_programs, items) if config.getoption("own_programs_only") else items:
        variants[file_of(item), item.originalname].append(item)
    items.clear()
    for (file, name), some in variants.items():
        turn = zlib.crc32(f"{file}::{name}{config.getoption('guest') or ''}".encode())
        if config.getoption("half") and zlib.crc32(name.encode()) % 2 and file not in OF_DAMAGED_INPUT:
            continue
        if config.getoption("short"):
            items += filter(suits_sanitizers, [some[turn % len(some)]])
        elif config.getoption("full"):
            items += some
        elif config.getoption("guest") or some[0].get_closest_marker("once"):
            some = [*filter(has_its_programs, some)] or some
            items.append(some[turn % len(some)])
        elif some[0].get_closest_marker("slowest"):
            items += one_for_each_way(some, turn)
        elif some[0].get_closest_marker("slow"):
            items += take_turn(some, turn)
        else:
            items += [item for item in some if not is_on_pyenv(item)]
            items += take_turn([*filter(is_on_pyenv, some)], turn)[:1]


def pytest_configure(config):
    # Under nohup or in the background these are ignored, and every program that we start would inherit that.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    config.addinivalue_line("markers", "pythons(*names): run only on these interpreters of the matrix")
    config.addinivalue_line("markers", "jdks(*names): run only on these JDKs of the matrix")
    config.addinivalue_line("markers", "cpu(name): a test of that CPU's own code, which is left out on others")
    config.addinivalue_line("markers", "since(major, minor): run only on this version and later ones")
    config.addinivalue_line("markers", "ways(*names): run under these ways of capturing; under both if none is named")
    config.addinivalue_line("markers", "slow: run every fourth variant, unless --full is given")
    config.addinivalue_line("markers", "slowest: run one variant for each way of capturing, unless --full is given")
    config.addinivalue_line("markers", "once: run one variant, unless --full is given")
    config.addinivalue_line("markers", "kernel_cores: the kernel must write cores to the working directory")
    config.addinivalue_line("markers", "needs(*programs): these must be on the PATH, or be in CONDITIONS")


def version_in(name, config):
    if name == "system":
        # The matrix covers the later versions, so the distribution's counts as the oldest that it may be.
        return load(name).version if config.getoption("own_programs_only") else (3, 9)
    return tuple(int(part) for part in name.split("-")[1].rstrip("t").split(".")[:2])


def names_in(code):
    return set(code.co_names).union(*(names_in(inner) for inner in code.co_consts if inspect.iscode(inner)))


def ways_for(metafunc):
    if marker := metafunc.definition.get_closest_marker("ways"):
        return marker.args or WAYS
    chosen = metafunc.definition.get_closest_marker("pythons")
    if chosen and all(name.startswith("pypy") for name in chosen.args):
        return ()
    return WAYS if names_in(metafunc.function.__code__) & SAMPLING_HELPERS else ()


def pytest_generate_tests(metafunc):
    if ways := ways_for(metafunc):
        metafunc.parametrize("capture", ways, indirect=True)
    if "python" in metafunc.fixturenames:
        chosen = metafunc.definition.get_closest_marker("pythons")
        since = metafunc.definition.get_closest_marker("since")
        names = [matrix.STAND_INS.get(name, name) for name in (chosen.args if chosen else INTERPRETERS)
                 if not since or version_in(name, metafunc.config) >= since.args]
        metafunc.parametrize("python", names, indirect=True)
    if "jdk" in metafunc.fixturenames:
        chosen = metafunc.definition.get_closest_marker("jdks")
        metafunc.parametrize("jdk", chosen.args if chosen else JDKS, indirect=True)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """A guest's run takes hours, so it tells at once of what did not pass."""
    report = (yield).get_result()
    if item.config.getoption("guest") and not report.passed:
        text = report.longrepr[-1] if report.skipped else f"{report.longreprtext}\n{report.capstdout[-2000:]}"
        item.config.pluginmanager.get_plugin("terminalreporter").write_line(f"{item.nodeid}: {text}")


def pytest_runtest_setup(item):
    # No installation can mend this, and tests change no setting of the machine.
    if item.get_closest_marker("kernel_cores") and not CORE_PATTERN.read_text().startswith("core"):
        pytest.skip("kernel.core_pattern does not write cores to the working directory")
    for marker in item.iter_markers("needs"):
        for program in marker.args:
            if not (CONDITIONS[program]() if program in CONDITIONS else shutil.which(program)):
                lacking(program)


@pytest.fixture(autouse=True)
def capture(request, monkeypatch):
    way = getattr(request, "param", "auto")
    if way == "kernel" and not harness.has_kernels_copy():
        lacking("the right to load a BPF program")
    monkeypatch.setattr(harness, "capture", way)
    return way


@pytest.fixture(autouse=harness.IS_EMULATED)
def deadline():
    """Nobody watches a guest, so one test must not hold up the rest for ever."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test took too long"))
    signal.alarm(LONGEST_EMULATED_TEST * harness.TIMEOUT)
    yield
    signal.alarm(0)


@pytest.fixture
def python(request):
    return load(request.param)


@pytest.fixture
def system_python():
    return load("system")


@pytest.fixture
def load_python():
    return load


@pytest.fixture(params=matrix.NEWER_DEBIANS)
def newer_libc(request):
    """Flags for harness.build, with which a C program runs on the C library of a newer Debian."""
    load(request.param)
    return matrix.flags_for_libc_of(request.param)


@pytest.fixture(params=matrix.GDBS)
def gdb(request):
    return find_program(request.param) or lacking(request.param)


@pytest.fixture
def jdk(request):
    # The distribution's compiles the programs for all of them.
    find_program("jdk-system") or lacking("javac")
    return java.jdk_at(find_program(request.param) or lacking(request.param))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Headless Chromium, as a driver of selenium's. A test that uses it needs "chromedriver"."""
    import chromium  # only here, since the other systems that we test on have no selenium
    with chromium.start(tmp_path_factory.mktemp("browser")) as driver:
        yield driver


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        count = {outcome: len(reporter.stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")}
        print(f"{count['passed']} passed, {count['failed'] + count['error']} failed, {count['skipped']} skipped")
