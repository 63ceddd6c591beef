"""CLBlast's own tests, which compare it with the CPU's BLAS."""

import re
import subprocess

import pytest

ROUTINES = "axpy dot nrm2 gemv ger trsv gemm syrk trsm"


@pytest.mark.parametrize("routine", ROUTINES.split())
def test_routine(routine):
    report = subprocess.check_output([f"clblast_test_x{routine}"], text=True)
    assert sum(map(int, re.findall(r"(\d+) test\(s\) passed", report))) > 0
    assert set(re.findall(r"(\d+) test\(s\) failed", report)) == {"0"}
