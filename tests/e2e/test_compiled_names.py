"""Readable names for the code of Cython, mypyc, gfortran, numba, C++ and Rust."""

import functools
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from conftest import lacking
from harness import (PSTACK, SCRATCH, TARGETS, Target, build, finish, functions, line_of, main_thread, parse_folded,
                     run, sample_at_least, start_sampler, wait_for_dump, wait_for_samples)

SOURCES = TARGETS / "compiled"
# Outermost first.
CHAIN = ["<module>", "Engine.__cinit__", "Engine.spin", "Engine.both", "Engine.hidden", "Engine.__getitem__",
         "Engine.speed.__get__", "Driver.steer", "Driver.steer.turn", "laps", "<lambda>", "from_pxi", "fused_twice",
         "exported", "garage.tools.from_pxd", "in_parallel"]
OTHER_FILES = {"from_pxi": "garage/parts.pxi", "garage.tools.from_pxd": "garage/tools.pxd"}


def copy_sources():
    directory = Path(tempfile.mkdtemp(dir=SCRATCH)) / "project"
    shutil.copytree(SOURCES, directory)
    (directory / "garage/__init__.py").touch()
    return directory


@functools.cache
def cythonized(python, source, *flags, options=()):
    """A directory with the sources, the module beside its source, and the C under build/."""
    if run(python.path, "-c", "import Cython", check=False).returncode:
        lacking(f"Cython for {python.path}")
    directory = copy_sources()
    (directory / "build").mkdir()
    compiler, suffix = ("g++", ".cpp") if "--cplus" in options else ("gcc", ".c")
    generated = Path("build", Path(source).stem + suffix)
    run(python.path, "-m", "cython", *options, source, "-o", generated, cwd=directory)
    run(compiler, "-g", "-shared", "-fPIC", "-w", f"-I{python.include}", *flags, generated, "-o",
        Path(source).with_suffix(".so"), cwd=directory)
    return directory


def start(python, directory, statement):
    return python.start("compiled/run.py", statement, path=directory)


def readable(frame):
    return frame.get("readable", frame)


def shown(thread, module):
    """The frames of one module that text shows, outermost first."""
    return [readable(frame) for frame in reversed(thread["frames"])
            if frame.get("module", "").startswith(module) and not frame.get("folded")]


def shown_names(thread, module):
    return [frame["function"] for frame in shown(thread, module)]


def places(thread, module):
    return [(frame["function"], frame.get("file"), frame.get("line")) for frame in shown(thread, module)]


def marked_line(file, name):
    (number,) = [n for n, line in enumerate((SOURCES / file).read_text().split("\n"), 1) if line.endswith(f"in {name}")]
    return number


def chain_of(python):
    return cythonized(python, "garage/work.pyx", "-O0", "-fopenmp")


@pytest.mark.pythons("system", "tooling")
def test_every_kind_of_cython_function_has_its_name_and_line(python):
    directory = chain_of(python)
    with start(python, directory, "import garage.work") as target:
        thread = main_thread(target)
        text = run(PSTACK, "--source", target.pid).stdout
        raw = run(PSTACK, "--raw-names", target.pid).stdout
    found = places(thread, "work.so")
    # The type's own __new__ calls __cinit__, and a function is seen again where OpenMP calls its loop.
    assert found.pop(1)[0] == "Engine.__new__" and found.pop(-2)[0] == "in_parallel"
    files = [OTHER_FILES.get(name, "garage/work.pyx") for name in CHAIN]
    assert found == [(name, str(directory / file), marked_line(file, name)) for name, file in zip(CHAIN, files)]
    assert re.search(rf"Engine\.hidden .*work\.pyx:{marked_line('garage/work.pyx', 'Engine.hidden')}\b", text)
    assert "return self[0]  # in Engine.hidden" in text and "__pyx_" not in text.lower()
    assert "__pyx_pw_6garage_4work_6Engine_3spin" in raw and ".pyx" not in raw


@pytest.mark.pythons("tooling")
def test_cython_names_need_no_debug_information(python, tmp_path):
    (tmp_path / "garage").mkdir()
    run("strip", "-g", "-o", tmp_path / "garage/work.so", chain_of(python) / "garage/work.so")
    with start(python, tmp_path, "import garage.work") as target:
        found = shown(main_thread(target), "work.so")
    assert [frame["function"] for frame in found] == [
        "<module>", "Engine.__new__", *CHAIN[1:], "in_parallel"]
    assert not any("line" in frame for frame in found)


@pytest.mark.pythons("system")
def test_a_stripped_cython_module_has_the_names_in_its_tables(python, tmp_path):
    run("strip", "-o", tmp_path / "small.so", cythonized(python, "small.pyx", "-O2", options=()) / "small.so")
    with start(python, tmp_path, "import small; small.descend(1)") as target:
        assert places(main_thread(target), "small.so") == [("descend", None, None)] * 2


def names_in_numbered(python, statement):
    with start(python, cythonized(python, "numbered.pyx", "-O0"), f"from numbered import *\n{statement}") as target:
        return shown_names(main_thread(target), "numbered.so")


@pytest.mark.pythons("system", "tooling")
def test_a_generator_is_not_named_after_a_lambda(python):
    assert names_in_numbered(python, "outer()()") == ["<lambda>", "laps", "<generator>"]


@pytest.mark.pythons("tooling")
def test_every_specialization_of_a_fused_cpdef_function_has_its_name(python):
    statement = ("from functools import partial\n"
                 "then = rest\n"
                 "for each in turn_by.__signatures__.values(): then = partial(each, 1, then)\n"
                 "then()")
    assert names_in_numbered(python, statement) == ["turn_by"] * 6


@pytest.mark.pythons("tooling")
def test_the_slot_of_a_cython_operator_is_a_wrapper(python):
    assert names_in_numbered(python, "Gear() + 1") == ["Gear.__add__", "Gear.__radd__"]


def descent(directory):
    source = str(directory / "small.pyx")
    return [*[("descend", source, line_of("compiled/small.pyx", "# deeper"))] * 2,
            *[(name, source, marked_line("small.pyx", name)) for name in ("descend", "inlined")]]


@pytest.mark.pythons("system")
@pytest.mark.parametrize("options", [(), ("--cplus", "--line-directives")], ids=["comments", "c++-directives"])
def test_inlined_cython_functions(python, options):
    directory = cythonized(python, "small.pyx", "-O2", options=options)
    with start(python, directory, "import small; small.descend(2)") as target:
        assert places(main_thread(target), "small.so") == descent(directory)


@pytest.mark.pythons("system")
def test_a_body_is_not_marked_as_inlined_into_a_wrapper_that_is_not_shown(python):
    with start(python, cythonized(python, "small.pyx", "-O2", options=()), "import small; small.descend(1)") as target:
        text, whole = run(PSTACK, target.pid).stdout, run(PSTACK, "--all-frames", target.pid).stdout
        saved = run(PSTACK, "--from", "-", input=run(PSTACK, "--json", target.pid).stdout).stdout
    marked = r"(\w+) +\S*small\.pyx:.*\(inlined\)"
    assert re.findall(marked, text) == re.findall(marked, saved) == ["inlined"]
    assert re.findall(marked, whole) == ["inlined", "descend", "descend"]


@pytest.mark.pythons("system")
def test_a_wrapper_that_holds_its_body_is_shown_at_every_depth(python, tmp_path):
    run("strip", "-g", "-o", tmp_path / "small.so", cythonized(python, "small.pyx", "-O2", options=()) / "small.so")
    with start(python, tmp_path, "import small; small.descend(2)") as target:
        assert shown_names(main_thread(target), "small.so") == ["descend"] * 3


@pytest.mark.pythons("system")
@pytest.mark.parametrize("fate", ["regenerated", "another", "deleted", "fifo"])
def test_generated_c_that_has_changed_gives_no_line(python, fate):
    directory = cythonized(python, "small.pyx", "-O2", options=())
    generated = directory / "build/small.c"
    kept = generated.rename(directory / "kept.c")
    try:
        first, rest = kept.read_text().split("\n", 1)
        if fate == "fifo":
            os.mkfifo(generated)
        elif fate != "deleted":
            generated.write_text(first + "\n" * (5 if fate == "regenerated" else 500) + rest)
        if fate == "another":
            shutil.copystat(kept, generated)
        with start(python, directory, "import small; small.descend(0)") as target:
            found = places(main_thread(target), "small.so")
            errors = run(PSTACK, target.pid).stderr
    finally:
        kept.replace(generated)
    assert [place[:2] for place in found] == [("descend", "build/small.c"), ("inlined", "build/small.c")]
    assert ("small.c is newer than small.so" in errors) == (fate == "regenerated")


@pytest.mark.pythons("system")
def test_an_installed_module_has_lines_from_the_c_beside_it(python, tmp_path):
    directory = cythonized(python, "small.pyx", "-O2", options=())
    for name in "small.so", "small.pyx", "build/small.c":
        shutil.copy(directory / name, tmp_path)
    gone = directory.rename(directory.with_name("gone"))
    try:
        with start(python, tmp_path, "import small; small.descend(2)") as target:
            assert places(main_thread(target), "small.so") == descent(tmp_path)
    finally:
        gone.rename(directory)


@pytest.mark.pythons("system")
@pytest.mark.ways("ptrace")
def test_a_profile_has_cython_lines_after_the_target_has_ended(python):
    directory = cythonized(python, "small.pyx", "-O2", options=())
    with start(python, directory, "import small; print(flush=True); small.spin()") as target:
        with start_sampler(target.wait_until_spinning(), "-f", "folded") as sampler:
            wait_for_samples(sampler, target)
            target.close()
            stacks = parse_folded(finish(sampler)[0])
    line = marked_line("small.pyx", "spin")
    assert stacks and {stack[-1] for stack in stacks} <= {f"spin ({directory}/small.pyx:{n})" for n in (line - 1, line)}
    assert all(functions(stack).count("spin") == 1 for stack in stacks)


@pytest.mark.pythons("tooling")
def test_mypyc(python):
    directory = copy_sources()
    run(python.path, "-m", "mypyc", "shop.py", cwd=directory, env={**os.environ, "CC": "gcc", "MYPYC_OPT_LEVEL": "0"})
    with start(python, directory, "import shop; shop.close_shop(rest)") as target:
        assert shown_names(main_thread(target), "shop.") == [
            "close_shop", "Till.add_up", "Till.add_up.count_coins", "Till.each_coin"]
    with start(python, directory, "import shop; shop.up(rest)") as target:
        assert shown_names(main_thread(target), "shop.") == [
            "up", "lock_and_tidy_up_obj.__call__", "tidy_up", "sweep_tidy_up_obj.__call__",
            "corner_tidy_up_sweep_obj.__call__"]


@pytest.mark.pythons("conda-3.13")
def test_a_built_in_and_its_body_from_argument_clinic_are_one_frame(python):
    script = "import os, zlib; data = os.urandom(1 << 24); print(flush=True)\nwhile True: zlib.compress(data)"
    with Target(python.path, "-c", script) as target:
        (thread,) = wait_for_dump(target, lambda report: "'deflate'" in str(report))["threads"]
    (frame,) = [frame for frame in thread["frames"] if frame.get("function") == "zlib_compress_impl"]
    assert shown(thread, "zlib.") == [{"function": "zlib.compress", "file": frame["file"], "line": frame["line"]}]


def names_under_ctypes(python, library, function):
    statement = f"import ctypes; ctypes.CDLL('{library}').{function}(ctypes.CFUNCTYPE(None)(rest))"
    with start(python, SOURCES, statement) as target:
        return shown_names(main_thread(target), library.name)


@pytest.mark.pythons("system")
@pytest.mark.needs("gfortran")
def test_fortran(python):
    library = build("libheat.so", "compiled/heat.f90", "-O0", "-g", "-shared", "-fPIC", f"-J{SCRATCH}",
                    compiler="gfortran")
    assert names_under_ctypes(python, library, "solve_") == ["solve", "heat::relax", "sweep"]


@pytest.mark.pythons("system")
def test_cpp_template_arguments_are_folded(python):
    library = build("libtemplates.so", "compiled/templates.cc", "-O0", "-shared", "-fPIC", compiler="g++")
    box = "(anonymous namespace)::Box<...>"
    assert names_under_ctypes(python, library, "enter") == [
        "enter", f"{box}::operator<< <...>", f"{box}::operator<",
        f"{box}::operator<(...)::{{lambda(...)#1}}::operator()", f"{box}::many<...>"]


@pytest.mark.pythons("system")
@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++", marks=pytest.mark.needs("clang++"))])
def test_a_template_that_is_given_a_lambda_says_whose_it_is(python, compiler):
    library = build("libkernels.so", "compiled/kernels.cc", "-O0", "-shared", "-fPIC", compiler=compiler)
    arguments = "<lambda in ops::add_kernel<...>>"
    assert {f"ops::for_each{arguments}", f"std::_Function_handler{arguments}::_M_invoke",
            f"ops::Loop{arguments}::call"} <= set(names_under_ctypes(python, library, "enter"))


@pytest.mark.pythons("system")
def test_the_wait_of_a_cpp_future_is_folded(python):
    library = build("libfuture.so", "compiled/future.cc", "-O0", "-shared", "-fPIC", compiler="g++")
    statement = f"import ctypes; wait = ctypes.CDLL('{library}').await_value; print(flush=True); wait()"
    with start(python, SOURCES, statement) as target:
        report = wait_for_dump(target, lambda report: "_M_futex_wait_until" in str(report))
    assert shown_names(report["threads"][0], library.name)[-2:] == [
        "std::__future_base::_State_baseV2::wait", "std::__atomic_futex_unsigned<...>::_M_load_and_test"]


@pytest.mark.pythons("system")
@pytest.mark.needs("rustc")
def test_rust_keeps_the_type_and_trait_of_a_method(python):
    library = build("libgenerics.so", "compiled/generics.rs", "--crate-type=cdylib", compiler="rustc")
    assert names_under_ctypes(python, library, "enter") == ["enter", "<generics::Crate<...> as generics::Visit>::visit"]


@pytest.mark.pythons("science")
def test_numba_parallel_loops_have_no_address_in_their_names(python):
    def generated(report):
        return [frame for frame in reversed(report["threads"][0]["frames"]) if frame["kind"] == "jit"]
    with python.start("compiled/numba_parallel.py", env={"NUMBA_NUM_THREADS": "1"}) as target:
        frames = generated(wait_for_dump(target, lambda report: "parfor" in str(generated(report))))
    assert "0x" in frames[-1]["function"]
    assert [readable(frame)["function"] for frame in frames if not frame.get("folded")] == [
        "make.<locals>.total", "<parallel loop>"]


def start_large(python, script):
    return Target(python.path, "-c", script, env={"OMP_NUM_THREADS": "2"})


@pytest.mark.pythons("large")
def test_scikit_learn(python):
    script = ("import numpy, sklearn.cluster; points = numpy.random.rand(50000, 20); print(flush=True)\n"
              "while True: sklearn.cluster.KMeans(50, init='random').fit(points)")
    with start_large(python, script) as target:
        stacks = sample_at_least(300, target, rate=500, until=lambda stacks: "lloyd_iter_chunked_dense" in str(stacks))
    assert not [name for stack in stacks for name in stack if re.match(r"__pyx_(fuse|p[fw]_|f_)", name)]


def longest_name(stacks):
    return max((len(name) for stack in stacks for name in stack), default=0)


@pytest.mark.pythons("large")
def test_pytorch_names_are_short(python):
    script = ("import torch; x = torch.rand(500, 500); print(flush=True)\n"
              "while True: torch.softmax(x + x.sum(0), 1).sort()")
    with start_large(python, script) as target:
        sample_at_least(1, target, "--raw-names", rate=500, seconds=2, until=lambda raw: longest_name(raw) > 400)
        stacks = sample_at_least(1000, target, rate=500, seconds=2)
    assert longest_name(stacks) < 200
    names = {name for stack in stacks for name in stack}
    assert any("<...>" in name for name in names) and not any(name.startswith("_Z") for name in names)
    assert "c10::function_ref<...>::callback_fn<lambda in at::native::(anonymous namespace)::sort_kernel>" in names
