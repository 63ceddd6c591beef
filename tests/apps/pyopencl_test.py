"""PyOpenCL's own tests, from its source release."""

import subprocess
import sys

import pytest


def run_file(name):
    """test_get_info reads an attribute that PyOpenCL has removed."""
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-k", "not test_get_info",
                    f"test_{name}.py"], cwd=f"{sys.prefix}/test", check=True)


@pytest.mark.parametrize(
    "name", ["wrapper", "array", "arrays_in_structs", "clmath", "clrandom", "enqueue_copy"])
def test_file(name):
    run_file(name)


def test_algorithms(tmp_path, monkeypatch):
    """PyOpenCL's scan reads global memory after a barrier that fences only local memory."""
    monkeypatch.setenv("CRULLER_SIM_STRICT", str(tmp_path / "reports"))
    run_file("algorithm")
    reports = (tmp_path / "reports").read_text().splitlines()
    assert {report.split(": ")[1] for report in reports} == {"barrier-fence"}
