"""DKMS builds, installs and removes the module, and `cruller bind` and `unbind` move the GPU.

DKMS works on the host, in folders of its own; only the VM loads what it installs.
"""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["BUILD"])
ENVIRONMENT = dict(os.environ, PATH=os.environ["PATH"] + ":/usr/sbin:/sbin", MAKEFLAGS="")


def run(*command):
    result = subprocess.run(command, env=ENVIRONMENT, text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout
    return result.stdout


@pytest.mark.parametrize("series", ["6.1", "6.12"])
def test_install_bind_unbind_remove(series, tmp_path):
    kernel = (BUILD / "kernels" / series).resolve()
    release = (kernel / "release").read_text().strip()
    modules = tmp_path / "lib/modules" / release
    modules.mkdir(parents=True)
    for part in (kernel / "modules").glob("modules.builtin*"):
        (modules / part.name).write_bytes(part.read_bytes())
    for part in "kernel", "modules.order":
        (modules / part).symlink_to(kernel / "modules" / part)
    (tmp_path / "state").mkdir()

    run("make", "-C", ROOT, "install-dkms", f"DESTDIR={tmp_path}")
    version = run(BUILD / "bin/cruller", "--version").split()[1]

    def dkms(action):
        return run("dkms", action, f"cruller/{version}", "-k", release, "--no-depmod",
                   "--kernelsourcedir", kernel / "headers", "--dkmstree", tmp_path / "state",
                   "--sourcetree", tmp_path / "usr/src", "--installtree", modules.parent)

    dkms("install")
    installed, = modules.glob("updates/dkms/cruller.ko*")
    assert run("modinfo", "-F", "alias", installed) == "", "udev would load it unasked"
    run("depmod", "-b", tmp_path, release)

    run(ROOT / "scripts/vm", "--driver", "none", "--kernel", series, "--",
        Path(__file__).with_name("bind.sh"), modules, BUILD)

    dkms("remove")
    assert not installed.exists()
    assert "cruller" not in dkms("status")
