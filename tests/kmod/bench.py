"""Measures the module's launches, faults and residency checks in the VM, as Markdown tables."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

BUILD = Path(os.environ["BUILD"])
VM = Path(__file__).resolve().parents[2] / "scripts/vm"

with tempfile.NamedTemporaryFile("r") as statistics:
    times = subprocess.run([VM, "--", "env", f"BUILD={BUILD}", BUILD / "tests/kmod/measure"],
                           env=dict(os.environ, CRULLER_SIM_STATS=statistics.name), check=True,
                           stdout=subprocess.PIPE, text=True).stdout
    cycles = [json.loads(line)["issue_cycles"] for line in statistics]

print("\n### The module, on an emulated CPU\n\n| Operation | Microseconds |\n| --- | --- |")
for line in times.splitlines():
    print("|", line.replace("\t", " | "), "|")

print("\n### Residency checks, in modelled issue cycles\n")
print("| Kernel | Without system SVM | With | More |\n| --- | --- | --- | --- |")
for name, plain, paged in zip(["Pointer chase", "Buffers only"], cycles[::2], cycles[1::2],
                              strict=True):
    print(f"| {name} | {plain} | {paged} | {paged / plain - 1:.0%} |")
