"""Runs the cmocka programs of tests/unit."""

import pytest

from harness import BUILD, SOURCE, run


@pytest.mark.parametrize("name", sorted(path.stem for path in (SOURCE / "tests/unit").glob("*.c")))
def test_unit(name):
    result = run(BUILD / "obj/tests/unit" / name, check=False)
    output = result.stdout + result.stderr  # cmocka 2 has moved its summary to stdout
    assert result.returncode == 0 and "[  PASSED  ]" in output, output
