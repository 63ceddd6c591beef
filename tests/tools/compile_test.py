"""The command line of `cruller compile`. Its diagnostics are tested with the front end."""

import os
import subprocess

import pytest

SOURCE = "kernel void k(global int *a) { *a = 1; }"


def compile_in(folder, *arguments, source=None):
    return subprocess.run([f"{os.environ['BUILD']}/bin/cruller", "compile", *arguments],
                          cwd=folder, input=source, capture_output=True, text=True)


@pytest.mark.parametrize("arguments, status, cause", [
    (["-o", "./k.bin"], 1, "would overwrite the input"),
    (["--raw", "."], 1, "would overwrite the input"),
    (["other.cl"], 2, "name one file"),
    (["-cl-quick"], 1, "'-cl-quick' is not a build option"),
    (["--pci-id", "kaby"], 2, "'kaby' is not a PCI id"),
    (["--pci-id", "0x100005912"], 2, "is not a PCI id"),
])
def test_mistakes_are_named_and_lose_nothing(tmp_path, arguments, status, cause):
    (tmp_path / "k.bin").write_text(SOURCE)
    result = compile_in(tmp_path, "k.bin", *arguments)
    assert result.returncode == status and cause in result.stderr
    assert (tmp_path / "k.bin").read_text() == SOURCE


def test_build_options_as_a_compiler_takes_them(tmp_path):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers/two.h").write_text("#define TWO 2")
    source = """#include "two.h"
        _Static_assert(sizeof TEXT == 4 && ONE + TWO == THREE && __FAST_RELAXED_MATH__, "");"""
    result = compile_in(tmp_path, "-", "-I", "my headers", '-DTEXT="a b"', "-cl-fast-relaxed-math",
                        "--options", "-D ONE=1", "--options", "-DTHREE=3", "-w", source=source)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_binary_is_not_taken_for_source(tmp_path):
    compile_in(tmp_path, "-", "-o", "k.bin", source=SOURCE)
    result = compile_in(tmp_path, "k.bin")
    assert result.returncode == 1 and "is a program binary already" in result.stderr
