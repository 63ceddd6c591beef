"""clpeak's shortest measurement; its others take minutes on the simulator."""

import subprocess


def test_kernel_latency():
    report = subprocess.check_output(["clpeak", "--kernel-latency"], text=True)
    assert float(report.split("latency :")[1].split()[0]) > 0
