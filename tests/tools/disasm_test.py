"""`cruller disasm`. That Intel's assembler accepts its text is tested with the witnesses."""

import os
import subprocess

import pytest

CRULLER = f"{os.environ['BUILD']}/bin/cruller"


def disasm(*arguments):
    return subprocess.run([CRULLER, "disasm", *arguments], capture_output=True, text=True)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "two.cl").write_text("kernel void first(global int *a) { *a = 0x1234567; }\n"
                                     "kernel void second(global float *a) { *a = exp2(*a); }\n")
    subprocess.run([CRULLER, "compile", "two.cl", "-o", "two", "--raw", "."], cwd=tmp_path,
                   check=True)
    return tmp_path


def test_program_and_bare_code_agree(folder):
    whole, first = disasm(folder / "two").stdout, disasm("--kernel", "first", folder / "two").stdout
    assert "// kernel second: SIMD" in whole and "math.exp" in whole and whole.count("EOT") == 2
    assert "0x1234567" in first and "math.exp" not in first
    assert disasm(folder / "first.bin").stdout == first.split("\n", 1)[1].replace("K0_", "L")


def test_faults_are_named(folder):
    (folder / "cut").write_bytes((folder / "two").read_bytes()[:-8])
    for arguments, cause in [(["--kernel", "third", folder / "two"], "no kernel third"),
                             ([folder / "cut"], "truncated"),
                             ([folder / "two.cl"], "not Gen9 code"),
                             ([folder / "none"], "No such file")]:
        result = disasm(*arguments)
        assert result.returncode == 1 and cause in result.stderr and result.stdout == ""


def test_source_lines(folder):
    subprocess.run([CRULLER, "compile", "two.cl", "-g", "-o", "lines"], cwd=folder, check=True)
    text = disasm(folder / "lines").stdout
    assert text.index("two.cl:1\n") < text.index("0x1234567") < text.index("two.cl:2\n")
