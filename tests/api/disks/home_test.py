"""The caches on a full disk and in a read-only home: real ones, in a private mount namespace."""

import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["BUILD"])
# Both the compiler and the simulator's translator have something to store.
RUN = f"{BUILD}/bin/cruller run -- {BUILD}/tests/kernels/mandelbrot_test"
LIST = "echo files: $(find $HOME/.cache -type f -printf '%f\\n' | sort)"


def files_after_each_run(home, options, *steps):
    """Runs a program that checks its own result after each step, and lists the cache's files."""
    script = f"mount -t tmpfs -o {options} home $HOME"
    script += "".join(f"; {step}; {RUN}; {LIST}" for step in steps)
    environment = dict(PATH=os.environ["PATH"], HOME=home, TMPDIR=home, CRULLER_DEVICE="sim")
    output = subprocess.run(["unshare", "--map-root-user", "--mount", "sh", "-ec", script],
                            env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [line.split()[1:] for line in output.splitlines() if line.startswith("files:")]


@pytest.mark.parametrize("room", [0, 4096])
def test_a_full_disk_keeps_no_part_of_an_entry(tmp_path, room):
    full, freed = files_after_each_run(
        tmp_path, "size=1m", f"head -c {(1 << 20) - room} /dev/zero > $HOME/rest", "rm $HOME/rest")
    assert set(full) < set(freed)
    assert not [name for name in freed if "." in name]


def test_a_disk_with_no_room_for_a_name(tmp_path):
    assert files_after_each_run(tmp_path, "nr_inodes=2", "true") == [[]]


def test_a_read_only_home_with_and_without_a_cache(tmp_path):
    empty, filled, kept = files_after_each_run(
        tmp_path, "ro", "true", "mount -o remount,rw $HOME", "mount -o remount,ro $HOME")
    assert not empty and filled and kept == filled
