"""Runs the cmocka programs of tests/unit."""

import pytest

from debian import LOADERS
from harness import BUILD, SOURCE, run


def for_its_cpu(name):
    return pytest.param(name, marks=[pytest.mark.cpu(cpu) for cpu in LOADERS if name.startswith(cpu)])


@pytest.mark.parametrize("name", [for_its_cpu(path.stem) for path in sorted((SOURCE / "tests/unit").glob("*.c"))])
def test_unit(name):
    result = run(BUILD / "obj/tests/unit" / name, check=False)
    output = result.stdout + result.stderr  # cmocka 2 has moved its summary to stdout
    assert result.returncode == 0 and "[  PASSED  ]" in output, output
