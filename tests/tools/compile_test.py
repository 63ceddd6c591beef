"""The command line of `cruller compile`. Its diagnostics are tested with the front end."""

import os
import subprocess

import pytest

SOURCE = "kernel void k(global int *a) { *a = 1; }"


@pytest.mark.parametrize("arguments, status, cause", [
    (["-o", "./k.bin"], 1, "would overwrite the input"),
    (["--raw", "."], 1, "would overwrite the input"),
    (["--pci-id", "kaby"], 2, "'kaby' is not a PCI id"),
    (["--pci-id", "0x100005912"], 2, "is not a PCI id"),
])
def test_mistakes_are_named_and_lose_nothing(tmp_path, arguments, status, cause):
    (tmp_path / "k.bin").write_text(SOURCE)
    result = subprocess.run([f"{os.environ['BUILD']}/bin/cruller", "compile", "k.bin", *arguments],
                            cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == status and cause in result.stderr
    assert (tmp_path / "k.bin").read_text() == SOURCE
