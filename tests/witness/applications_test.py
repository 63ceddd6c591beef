"""Real programs, on whichever driver the environment names."""

import hashlib
import os
import re
import subprocess

import pytest


def run(command, folder):
    homes = {name: str(folder) for name in ("HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")}
    process = subprocess.run(command, env={**os.environ, **homes}, cwd=folder, text=True,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert process.returncode == 0, process.stdout
    return process.stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Shared, so that hashcat builds its common kernels once."""
    return tmp_path_factory.mktemp("home")


def crack(mode, algorithm, home, *attack):
    digest = hashlib.new(algorithm, b"gen9").hexdigest()
    output = run(["hashcat", "-m", str(mode), "--force", "--potfile-disable", "--hwmon-disable",
                  "-n", "1", "-u", "32", "-T", "16", digest, *attack], home)
    assert "Finished self-test" in output and "self-test failed" not in output
    assert f"{digest}:gen9" in output


@pytest.mark.parametrize("mode, algorithm", [(0, "md5"), (100, "sha1"), (1400, "sha256")])
def test_hashcat_passes_its_self_test_and_finds_a_word(mode, algorithm, home):
    (home / "words").write_text("gen8\ngen9\ngen11\n")
    crack(mode, algorithm, home, "words")


def test_hashcat_finds_a_word_by_mask_with_its_optimised_kernel(home):
    # Scalar code, because Intel's compiler computes only the first element of `v << 7 | v >> 25`.
    crack(0, "md5", home, "?l?l?l?d", "-a", "3", "-O", "--backend-vector-width", "1")


def test_clpeak_times_launches(home):
    output = run(["clpeak", "--kernel-latency"], home)
    assert float(re.search(r"Kernel launch latency : ([\d.]+) us", output)[1]) > 0
