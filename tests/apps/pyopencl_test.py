"""PyOpenCL's own tests, from its source release."""

import subprocess
import sys

import pytest

# These use PyOpenCL's scan, which reads global memory after a barrier that fences local memory.
WITH_SCAN = ["algorithm", "array"]


@pytest.mark.parametrize(
    "name", ["wrapper", "arrays_in_structs", "clmath", "clrandom", "enqueue_copy", *WITH_SCAN])
def test_file(name, tmp_path, monkeypatch):
    """test_get_info reads an attribute that PyOpenCL has removed."""
    reports = tmp_path / "reports"
    reports.touch()
    monkeypatch.setenv("CRULLER_SIM_STRICT", str(reports))
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-k", "not test_get_info",
                    f"test_{name}.py"], cwd=f"{sys.prefix}/test", check=True)
    rules = {report.split(": ")[1] for report in reports.read_text().splitlines()}
    assert rules == ({"barrier-fence"} if name in WITH_SCAN else set())
