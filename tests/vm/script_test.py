"""What scripts/vm promises. Each case boots the VM once."""

import os
import subprocess
from pathlib import Path

import pytest

VM = Path(__file__).resolve().parents[2] / "scripts/vm"
AWKWARD = "it's \"a\" $HOME `b`;\n*,é"


def vm(*command, options=("--driver", "none"), **settings):
    return subprocess.run([VM, *options, "--", *command], capture_output=True, text=True,
                          **settings)


def test_the_command_runs_as_on_the_host_and_changes_nothing(tmp_path):
    folder = tmp_path / "a b,c"
    folder.mkdir()
    (folder / "file").write_text("old\n")
    script = """printf '%s|' "$1" "$CRULLER_NOTE" "$OTHER" "$PWD" /sys/class/net/*
                cat file; echo new > file; cat file; touch /tmp/fresh
                echo complaint > /dev/stderr; sleep 1000 & exit 7"""
    result = vm("sh", "-ec", script, "sh", AWKWARD, cwd=folder,
                env=dict(os.environ, CRULLER_NOTE=AWKWARD, OTHER="hidden"))
    assert result.stdout == f"{AWKWARD}|{AWKWARD}||{folder}|/sys/class/net/lo|old\nnew\n"
    assert result.stderr.endswith("complaint\n")
    assert result.returncode == 7
    assert (folder / "file").read_text() == "old\n"


def test_memory_checks_are_on_and_a_warning_fails_the_run():
    result = vm("sh", "-ec", """cat /sys/kernel/slab/kmalloc-64/poison
                                head -n 1 /sys/kernel/debug/kfence/stats
                                echo '<4>foreseen' > /dev/kmsg; echo '<4>surprise' > /dev/kmsg""",
                options=("--driver", "none", "--kernel", "6.12", "--allow", "foreseen"))
    assert result.stdout == "1\nenabled: 1\n"
    assert result.returncode == 125
    assert "surprise" in result.stderr and "foreseen" not in result.stderr


def test_a_simulator_report_fails_the_run():
    """i915 takes the display's registers over, which the firmware console's rule forbids."""
    result = vm("true", options=("--driver", "i915", "--console"))
    assert result.returncode == 125
    assert "firmware-console" in result.stderr


@pytest.mark.parametrize("kernel, pci_id, name, engines", [
    ("6.1", "0x3185", "UHD Graphics 600", "bcs0 rcs0 vcs0 vecs0"),
    ("6.12", "0x1926", "Graphics 540", "bcs0 rcs0 vcs0 vcs1 vecs0"),
])
def test_i915_drives_other_gpus_and_the_doctor_agrees(kernel, pci_id, name, engines):
    result = vm("sh", "-ec", 'ls /sys/class/drm/card0/engine | xargs; "$0" run -- "$0" doctor',
                Path(os.environ["BUILD"], "bin/cruller"),
                options=("--driver", "i915", "--kernel", kernel),
                env=dict(os.environ, CRULLER_SIM_PCI_ID=pci_id))
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.startswith(engines + "\n")
    assert f"{name}, driver" in result.stdout
