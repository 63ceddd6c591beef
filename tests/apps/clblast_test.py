"""CLBlast's own tests, which compare it with the CPU's BLAS."""

import re
import subprocess

import pytest


@pytest.mark.parametrize("routine", ["xaxpy", "xdot", "xnrm2", "xgemv", "xger", "xsyrk"])
def test_routine(routine):
    report = subprocess.check_output([f"clblast_test_{routine}"], text=True)
    assert sum(map(int, re.findall(r"(\d+) test\(s\) passed", report))) > 0
    assert set(re.findall(r"(\d+) test\(s\) failed", report)) == {"0"}
