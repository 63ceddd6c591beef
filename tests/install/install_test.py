"""`make install` and `make uninstall`, and life beside other OpenCL drivers and other LLVMs."""

import os
import re
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["BUILD"])
SOURCE = Path(__file__).resolve().parents[2]


def run(*command, **variables):
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith(("OCL_", "CRULLER_", "MAKE"))}
    result = subprocess.run(command, env=environment | variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def make(*targets, **settings):
    run("make", "-C", SOURCE, f"BUILD={os.path.relpath(BUILD, SOURCE)}", *targets,
        *(f"{name}={value}" for name, value in settings.items()))


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("with a space")
    make("install", PREFIX=folder, ICDDIR=folder / "vendors")
    return folder


def test_staged_install_and_uninstall(tmp_path):
    neighbour = tmp_path / "etc/OpenCL/vendors/another.icd"
    neighbour.parent.mkdir(parents=True)
    neighbour.touch()
    make("install", "install-dkms", DESTDIR=tmp_path, PREFIX="/opt/gpu")
    assert files_under(tmp_path) >= {"opt/gpu/bin/cruller", "opt/gpu/share/man/man1/cruller.1"}
    assert neighbour.with_name("cruller.icd").read_text() == "/opt/gpu/lib/cruller/libcruller.so\n"
    assert len(list(tmp_path.glob("usr/src/cruller-*/dkms.conf"))) == 1

    make("uninstall", "uninstall-dkms", DESTDIR=tmp_path, PREFIX="/opt/gpu")
    assert files_under(tmp_path) == {"etc/OpenCL/vendors/another.icd"}
    assert not list(tmp_path.rglob("cruller*"))


def test_example_runs_on_the_installed_files_alone(prefix, tmp_path):
    output = run(BUILD / "examples/mandelbrot", tmp_path / "picture.png", CRULLER_DEVICE="sim",
                 CRULLER_CACHE="0", OCL_ICD_VENDORS=str(prefix / "vendors"))
    assert "(simulated)" in output
    for name in files_under(prefix):
        assert os.fsencode(BUILD / "lib") not in (prefix / name).read_bytes(), name


def test_only_icd_entry_points_are_exported(prefix):
    library = prefix / "lib/cruller/libcruller.so"
    exported = run("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    assert exported == ["clGetExtensionFunctionAddress", "clGetPlatformInfo",
                        "clIcdGetPlatformIDsKHR"]
    assert not re.search("LLVM|clang|libOpenCL", run("readelf", "--dynamic", library))


def test_manual_page_names_every_command(prefix):
    page = (prefix / "share/man/man1/cruller.1").read_text()
    commands = re.findall(r"^  (\w+)", run(prefix / "bin/cruller", "--help"), re.MULTILINE)
    assert "doctor" in commands
    for command in commands:
        assert f".SS {command}" in page
        for option in re.findall(r"^ +(--[\w-]+)", run(prefix / "bin/cruller", command, "--help"),
                                 re.MULTILINE):
            assert option.replace("-", r"\-") in page


def test_debian_build_depends_follow_the_makefile():
    control = (SOURCE / "debian/control").read_text()
    declared = set(re.findall(r"[\w.+-]+", control.partition("Standards-Version")[0]))
    essential = {"gcc", "g++", "libc6-dev"}
    assert set(run("make", "-s", "-C", SOURCE, "packages-all").split()) <= declared | essential
