"""The `cruller` command and `cruller run`."""

import json
import os
import subprocess

import pytest

BUILD = os.environ["BUILD"]
EXAMPLE = f"{BUILD}/examples/mandelbrot"


def cruller(*arguments, **environment):
    return subprocess.run([f"{BUILD}/bin/cruller", *arguments], capture_output=True, text=True,
                          env=dict(os.environ, **environment))


@pytest.mark.parametrize("command", ["run", "compile", "disasm", "profile", "doctor"])
def test_help_version_and_unknown_option(command):
    assert cruller(command, "--help").stdout.startswith(f"Usage: cruller {command}")
    assert cruller(command, "-h").stdout == cruller("help", command).stdout != ""
    assert cruller(command, "--version").stdout == cruller("--version").stdout != ""
    refused = cruller(command, "--nonsense")
    assert refused.returncode == 2 and "--nonsense" in refused.stderr


@pytest.mark.parametrize("command, status", [
    (["true"], 0), (["sh", "-c", "exit 7"], 7), (["sh", "-c", "kill $$"], 143), (["/none"], 127)])
def test_exit_status_is_passed_on(command, status):
    assert cruller("run", "--strict", "--", *command).returncode == status


def test_a_signal_that_ends_the_program_is_named():
    assert cruller("run", "--", "sh", "-c", "kill $$").stderr == "cruller: sh: Terminated\n"


def test_strict_report_fails_the_run():
    assert cruller("run", "--strict", "sh", "-c", 'echo report >> "$CRULLER_SIM_STRICT"').returncode


def test_missing_driver_is_named():
    result = cruller("run", "--icd", "/no/such.icd", "true")
    assert result.returncode == 1 and "/no/such.icd" in result.stderr


@pytest.mark.parametrize("options", [[], ["--icd", f"{BUILD}/cruller.icd"]])
def test_the_library_is_named_to_khronos_loader_too(options):
    result = cruller("run", *options, "printenv", "OCL_ICD_FILENAMES", OCL_ICD_FILENAMES="other.so")
    assert os.path.samefile(result.stdout.strip(), f"{BUILD}/lib/cruller/libcruller.so")


def test_statistics_and_picture(tmp_path):
    result = cruller("run", "--stats", tmp_path / "stats", EXAMPLE, tmp_path / "picture",
                     CRULLER_DEVICE="sim")
    assert "Device: Intel(R) HD Graphics 630 (simulated)" in result.stdout
    assert (tmp_path / "picture").read_bytes().startswith(b"\x89PNG")
    launch, = map(json.loads, (tmp_path / "stats").read_text().splitlines())
    assert 1024 * 768 // 32 <= launch["threads"] < launch["instructions"] < launch["issue_cycles"]


def test_no_execute_runs_no_kernel(tmp_path):
    result = cruller("run", "--no-execute", EXAMPLE, tmp_path / "picture", CRULLER_DEVICE="sim")
    assert "differs from the CPU's" in result.stderr


def test_clinfo_runs_clean():
    result = cruller("run", "clinfo")
    assert result.returncode == 0 and result.stderr == ""
    assert "Cruller" in result.stdout and "error" not in result.stdout.replace("Error Corr", "")


def test_an_empty_choice_of_device_is_no_choice():
    assert "Device #0" in cruller("run", "clinfo", "-l", CRULLER_DEVICE="").stdout


def test_ip_version_gives_the_generation():
    """It is a cl_version, whose major part starts at bit 22."""
    line = cruller("run", "clinfo", "--raw", "--prop", "CL_DEVICE_IP_VERSION_INTEL").stdout
    assert int(line.split()[-1], 16) >> 22 == 9
