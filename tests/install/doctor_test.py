"""Each diagnosis of `cruller doctor`, on a made-up /sys, /dev and /etc."""

import errno
import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["BUILD"])
CRULLER = BUILD / "bin/cruller"
LIBRARY = BUILD / "lib/cruller/libcruller.so"
ADDRESS = "0000:00:02.0"


class Machine:
    def __init__(self, root):
        self.root = root
        self.write("etc/OpenCL/vendors/another.icd", "libanother.so\n")
        self.icd = self.write("etc/OpenCL/vendors/cruller.icd", f"{LIBRARY}\n")

    def write(self, name, text=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def add_gpu(self, pci_id, driver=None, vendor=0x8086, address=ADDRESS):
        for name, value in ("class", 0x30000), ("vendor", vendor), ("device", pci_id):
            folder = self.write(f"sys/bus/pci/devices/{address}/{name}", f"{value:#x}\n").parent
        (folder / "revision").write_text("0x04\n")
        if driver:
            (folder / "driver").symlink_to(f"../../drivers/{driver}")

    def add_closed_node(self):
        link = self.root / "sys/dev/char/226:128/device"
        link.parent.mkdir(parents=True)
        link.symlink_to(self.root / "sys/bus/pci/devices" / ADDRESS)
        self.write("dev/dri/renderD128").chmod(0)

    def doctor(self, *arguments, status=1, **variables):
        command = [CRULLER, "doctor", "--root", self.root, *arguments]
        if os.geteuid() == 0:
            command = ["setpriv", "--bounding-set", "-dac_override", *command]
        return run(command, status, **variables)


def run(command, status, **variables):
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith(("OCL_", "CRULLER_"))}
    result = subprocess.run(command, env=environment | variables, capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def only_problem(output):
    """The one problem, with the advice under it."""
    assert output.count("PROBLEM") == 1, output
    assert "The self-test passed" in output
    return output.partition("PROBLEM")[2].partition("\nok ")[0]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_no_intel_gpu(machine):
    machine.add_gpu(0x5912, "amdgpu", vendor=0x1002)
    problem = only_problem(machine.doctor())
    assert "no Intel GPU" in problem and "cruller run --" in problem


def test_other_generation(machine):
    machine.add_gpu(0x9a49, "i915")
    assert "8086:9a49 is of a generation" in only_problem(machine.doctor())


def test_gen9_counts_before_another_generation(machine):
    machine.add_gpu(0x56a0, "i915", address="0000:00:01.0")
    machine.add_gpu(0x3e92)
    machine.add_gpu(0x56a0, "i915", address="0000:03:00.0")
    assert "No kernel module is bound" in only_problem(machine.doctor())


@pytest.mark.parametrize("container, advice", [(False, "sudo chgrp render"), (True, "--group-add")])
def test_no_permission(machine, container, advice):
    machine.add_gpu(0x5912, "i915")
    machine.add_closed_node()
    if container:
        machine.write(".dockerenv")
    problem = only_problem(machine.doctor())
    assert "No permission to open /dev/dri/renderD128" in problem and advice in problem


@pytest.mark.parametrize("error, advice", [
    (errno.EPERM, "DeviceAllow"), (errno.ENXIO, "modprobe i915"), (errno.EIO, "dmesg")])
def test_node_fails_to_open(machine, error, advice):
    machine.add_gpu(0x5912, "i915")
    machine.add_closed_node()
    tracer = ["strace", "-o", os.devnull, "-P", machine.root / "dev/dri/renderD128",
              "-e", f"inject=openat:error={error}"]
    problem = only_problem(run([*tracer, CRULLER, "doctor", "--root", machine.root], 1))
    assert f"Cannot open /dev/dri/renderD128: {os.strerror(error)}" in problem and advice in problem


def test_no_node_in_container(machine):
    machine.add_gpu(0x5912, "i915")
    machine.write("run/.containerenv")
    problem = only_problem(machine.doctor())
    assert "inside this container" in problem and "--device /dev/dri" in problem


def test_no_module_bound(machine):
    machine.add_gpu(0x3185)
    machine.write("proc/cmdline", "quiet nomodeset\n")
    problem = only_problem(machine.doctor())
    assert "modprobe i915" in problem and "cruller bind" in problem and "modesetting" in problem


def test_foreign_module_bound(machine):
    machine.add_gpu(0x5912, "vfio-pci")
    assert "bound to vfio-pci" in only_problem(machine.doctor())


def test_icd_not_registered(machine):
    machine.icd.unlink()
    problem = only_problem(machine.doctor(CRULLER_DEVICE="sim"))
    assert "not registered" in problem and "make install" in problem


def test_icd_names_a_lost_library(machine):
    machine.icd.write_text("/nowhere/libcruller.so\n")
    assert "/nowhere/libcruller.so is gone" in only_problem(machine.doctor(CRULLER_DEVICE="sim"))


def test_icd_hidden_by_variable(machine):
    output = machine.doctor(CRULLER_DEVICE="sim", OCL_ICD_VENDORS="another.icd")
    assert "unset OCL_ICD_VENDORS" in only_problem(output)
    machine.doctor(status=0, CRULLER_DEVICE="sim", OCL_ICD_VENDORS="cruller.icd")


def test_unknown_back_end(machine):
    assert "none of kmod, i915 and sim" in only_problem(machine.doctor(CRULLER_DEVICE="gpu"))


def test_healthy_on_i915():
    output = run([CRULLER, "run", "--fake-i915", "--", CRULLER, "doctor"], 0)
    assert "driven by i915" in output and "passed on Intel(R) HD Graphics 630," in output


def test_our_module_asked_for_but_not_bound():
    output = run([CRULLER, "run", "--fake-i915", "--", "env", "CRULLER_DEVICE=kmod", CRULLER,
                  "doctor"], 1)
    assert "CRULLER_DEVICE=kmod, but Cruller's module is not bound" in only_problem(output)


def test_self_test_notices_wrong_results(machine):
    output = machine.doctor(CRULLER_DEVICE="sim", CRULLER_SIM_EXECUTE="0")
    assert "The self-test failed: result 0" in output


def test_unusable_loader(machine):
    folder = machine.write("lib/libOpenCL.so.1").parent
    output = machine.doctor(CRULLER_DEVICE="sim", LD_LIBRARY_PATH=str(folder))
    assert "apt install ocl-icd-libopencl1" in output


def test_report(machine):
    machine.add_gpu(0x5912)
    machine.write("proc/cpuinfo", "vendor_id\t: GenuineIntel\nmodel name\t: Some CPU\n")
    file = machine.root / "report.txt"
    assert machine.doctor("--report", file, CRULLER_CACHE="0", PASSWORD="hunter2") == ""
    report = file.read_text()
    for fact in ("8086:5912", "revision: 0x04", "Some CPU", os.uname().release, "CRULLER_CACHE=0",
                 "No kernel module is bound", "self-test passed", "# Kernel log"):
        assert fact in report
    assert "hunter2" not in report
