"""PyOpenCL's own tests, from its source release."""

import subprocess
import sys

import pytest

# test_get_info reads an attribute that PyOpenCL has removed. The others here are long.
LEFT_OUT = "not (test_get_info or in_range or large_array)"


@pytest.mark.parametrize("name", ["wrapper", "array", "clmath", "enqueue_copy"])
def test_file(name):
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-k", LEFT_OUT, f"test_{name}.py"],
                   cwd=f"{sys.prefix}/test", check=True)
