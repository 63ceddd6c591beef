"""The Debian packages and the README's commands, on minimal systems made by debootstrap.

Needs root, and a mirror: DEBIAN_MIRROR, or else debootstrap's own choice.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["BUILD"])
SOURCE = Path(__file__).resolve().parents[2]
APT = "apt-get update -qq && apt-get install -qq -y --no-install-recommends"
# The mounts vanish with the namespace, so nothing is left that a removal could descend into.
ENTER = """mount -t proc proc "$1/proc" && mount --rbind /dev "$1/dev" &&
           exec chroot "$1" env -i HOME=/root PATH=/usr/sbin:/usr/bin \
               DEBIAN_FRONTEND=noninteractive sh -ec "$2" """


def run(*command):
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result.returncode == 0, result.stdout[-6000:]
    return result.stdout


def inside(root, script):
    return run("unshare", "--mount", "sh", "-c", ENTER, "enter", root, script)


@pytest.fixture
def bootstrap(tmp_path):
    root = tmp_path / "root"

    def make_root(suite):
        run("debootstrap", "--variant=minbase", suite, root,
            *os.environ.get("DEBIAN_MIRROR", "").split())
        return root

    yield make_root
    shutil.rmtree(root, ignore_errors=True)


def test_lintian_is_silent():
    run("lintian", "--fail-on", "error,warning", *BUILD.glob("deb/*.changes"))


def test_example_runs_and_module_builds_from_the_packages(bootstrap):
    root = bootstrap("bookworm")
    for file in *BUILD.glob("deb/cruller-opencl-icd_*.deb"), BUILD / "examples/mandelbrot":
        shutil.copy(file, root / "root")
    output = inside(root, f"""cd; {APT} ./*.deb libpng16-16
                              CRULLER_DEVICE=sim ./mandelbrot picture.png
                              CRULLER_DEVICE=sim cruller doctor
                              dpkg --purge cruller-opencl-icd""")
    assert "self-test passed" in output
    assert (root / "root/picture.png").read_bytes().startswith(b"\x89PNG")
    assert not [*root.glob("etc/**/cruller*"), *root.glob("usr/**/cruller*")]

    shutil.copy(*BUILD.glob("deb/cruller-dkms_*.deb"), root / "root")
    inside(root, f"cd; {APT} linux-headers-amd64 ./cruller-dkms*.deb")
    assert list(root.glob("lib/modules/*/updates/dkms/cruller.ko*"))
    inside(root, "dpkg --purge cruller-dkms")
    assert not list(root.glob("lib/modules/**/cruller.ko*"))


@pytest.mark.parametrize("suite", ["bookworm", "trixie"])
def test_readme_commands_and_install_from_a_clone(bootstrap, suite):
    root = bootstrap(suite)
    run("git", "clone", "--quiet", SOURCE.as_uri(), root / "root/cruller")
    assert "(simulated)" in inside(root, "cd ~/cruller; scripts/quickstart run")
    assert ", 0 failed" in inside(root, "cd ~/cruller; scripts/quickstart check")
    inside(root, """cd; make -C cruller install; cp cruller/build/examples/mandelbrot .
                    rm -r cruller .cache; CRULLER_DEVICE=sim ./mandelbrot picture.png""")
    assert (root / "root/picture.png").read_bytes().startswith(b"\x89PNG")
