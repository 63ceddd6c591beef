"""Measures Cruller beside its peers and prints Markdown tables."""

import argparse
import ctypes
import json
import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import corpus
from corpus.applications import DARKTABLE, HASHCAT, HASHCAT_OPTIONS
from shapes import SHAPES, kernel

BUILD = Path(os.environ["BUILD"])
CRULLER = str(BUILD / "bin/cruller")
SIMULATOR = ["env", "CRULLER_DEVICE=sim", CRULLER, "run"]
OURS = [CRULLER, "run", "--fake-i915"]
INTEL = [*OURS, "--icd", "/etc/OpenCL/vendors/intel.icd"]
POCL = [CRULLER, "run", "--icd", "/etc/OpenCL/vendors/pocl.icd"]
COUNTERS = ["issue_cycles", "stall_cycles", "messages", "cache_lines"]
BASIC_CALLS = ["enqueue", "enqueue with event", "enqueue and finish", "create buffer 4 KiB",
               "read 64 B"]
PR_SET_CHILD_SUBREAPER = 36

failures = []


def row(*cells):
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) and cell < 1000 else
                          f"{cell:.0f}" if isinstance(cell, float) else str(cell)
                          for cell in cells), "|", flush=True)


def table(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def run(*command):
    """Returns the output, wall seconds, CPU seconds and peak megabytes, helpers included."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        child = os.posix_spawnp(command[0], command, os.environ,
                                file_actions=[(os.POSIX_SPAWN_DUP2, output.fileno(), 1)])
        _, status, usage = os.wait4(child, 0)
        wall, usages = time.perf_counter() - start, [usage]
        try:
            while True:
                usages.append(os.wait3(0)[2])
        except ChildProcessError:
            pass
        if status:
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
        output.seek(0)
        return (output.read(), wall, sum(usage.ru_utime + usage.ru_stime for usage in usages),
                sum(usage.ru_maxrss for usage in usages) / 1024)


def work(driver, mode):
    worker = [sys.executable, "-B", str(Path(__file__).parent / "worker.py"), mode, "case"]
    return json.loads(run(*driver, "--", *worker)[0].splitlines()[-1])


def over_corpus(scale, measure):
    """Prints a row for each case, then the geometric means. measure(case) gives (cells, ratios)."""
    groups = {"all": [], "held out": []}
    for name, (function, held_out) in corpus.cases().items():
        if not re.search(options.only, name) or (held_out and options.tuning):
            continue
        np.random.seed(1)
        case = function(scale)
        Path("case").write_bytes(pickle.dumps(case))
        try:
            measured = measure(case)
        except subprocess.CalledProcessError as error:
            failures.append(f"{name}: {error}")
            continue
        if measured:
            row(name + " (held out)" * held_out, *measured[0], *measured[1])
            for group in ["all", "held out"][:1 + held_out]:
                groups[group].append(measured)
    for group, rows in groups.items():
        if rows:
            row(f"**geometric mean, {group}**", *[""] * len(rows[0][0]),
                *map(geometric_mean, zip(*(ratios for _, ratios in rows))))


def large_builds():
    table("Builds of large programs", "program", "Cruller s", "MB", "ocloc s", "MB", "speed-up")
    for name, path, flags in [
            ("darktable basic.cl", DARKTABLE / "basic.cl", f"-w -I {DARKTABLE}"),
            ("hashcat mode 0", HASHCAT / "m00000_a3-optimized.cl", HASHCAT_OPTIONS),
            ("hashcat mode 1800", HASHCAT / "m01800-pure.cl", HASHCAT_OPTIONS)]:
        if re.search(options.only, name):
            ours = run("env", "CRULLER_CACHE=0", CRULLER, "compile", str(path), "--options", flags,
                       "-o", "program")
            intel = run("ocloc", "-q", "-device", "kbl", "-file", str(path), "-options", flags)
            row(name, ours[1], ours[3], intel[1], intel[3], intel[1] / ours[1])


def small_builds():
    def measure(case):
        if isinstance(case, corpus.Call) or case.kernel:
            return None
        ours, intel = (work(["env", "CRULLER_CACHE=0", *driver], "build")["wall"] * 1e3
                       for driver in (OURS, INTEL))
        return [ours, intel], [intel / ours]

    table("Builds of small kernels, cache off", "kernel", "Cruller ms", "Intel ms", "speed-up")
    over_corpus(1, measure)


def growth():
    def measure(source):
        Path("shape.cl").write_text(source)
        runs = [run("env", "CRULLER_CACHE=0", CRULLER, "compile", "shape.cl", "-o", "program")
                for _ in range(3)]
        return np.min([(cpu * 1e3, megabytes) for _, _, cpu, megabytes in runs], 0)

    table("Builds of ten times the size, beyond that of an empty kernel", "shape", "CPU ms",
          "MB", "ms at 10x", "MB at 10x", "growth in time")
    empty, ratios = measure(kernel("")), []
    for name, shape in SHAPES.items():
        if re.search(options.only, name):
            usual, large = (measure(shape(scale)) - empty for scale in (1, 10))
            ratios.append(large[0] / usual[0])
            row(name, *usual, *large, ratios[-1])
    if ratios:
        row("**geometric mean**", "", "", "", "", geometric_mean(ratios))


def call_times(driver, *arguments):
    output, _, cpu, _ = run(*driver, "--", str(BUILD / "tests/bench/calls"), *arguments)
    return {name: float(value) for name, value in re.findall("(.*)\t(.*)", output)}, cpu


def start():
    def measure(driver):
        cold, warm = [], []
        for _ in range(5):
            with tempfile.TemporaryDirectory() as folder:
                os.mkdir(f"{folder}/cl_cache")  # Intel's runtime caches only if this exists
                command = ["env", "-C", folder, f"XDG_CACHE_HOME={folder}", *driver, "--no-execute"]
                cold.append(call_times(command, "start")[1])
                figures, cpu = call_times(command, "start")
                warm.append(cpu)
        return min(cold) * 1e3, min(warm) * 1e3, figures["peak"] / 1024

    table("Process start to first result", "", "Cruller", "Intel", "ratio")
    for name, ours, intel in zip(["cold cache, CPU ms", "warm cache, CPU ms", "warm cache, MB"],
                                 measure(OURS), measure(INTEL)):
        row(name, ours, intel, intel / ours)


def write_program(kernels):
    Path(f"{kernels}.cl").write_text("".join(f"""
        kernel void k{i}(global float *a, global const float *b, int n) {{
            float sum = 0;
            for (int j = 0; j < n; j++)
                sum += sqrt(b[j * {i + 2} + get_global_id(0)]);
            a[get_global_id(0)] = sum;
        }}""" for i in range(kernels)))
    run("ocloc", "-q", "-device", "kbl", "-spv_only", "-output_no_suffix", "-file", f"{kernels}.cl")


def calls():
    table("API calls; only kernels that print are executed", "call", "Cruller us", "Intel us",
          "speed-up")
    write_program(1)
    write_program(20)
    groups = {}
    for subject in ["launches", "transfers", "objects", "programs", "printing"]:
        flags = [] if subject == "printing" else ["--no-execute"]
        ours, intel = (call_times([*driver, *flags], subject, options.only)[0]
                       for driver in (["env", "CRULLER_CACHE=0", *OURS], INTEL))
        groups[subject] = {name: intel[name] / ours[name] for name in ours}
        for name in ours:
            row(name, ours[name], intel[name], groups[subject][name])
    groups["all"] = {name: ratio for group in groups.values() for name, ratio in group.items()}
    groups["the five basic calls"] = {name: ratio for name, ratio in groups["all"].items()
                                      if name in BASIC_CALLS}
    table("API calls by subject", "subject", "calls", "geometric mean", "below 2x")
    for subject, ratios in groups.items():
        if ratios:
            behind = [f"{name}, {ratio:.1f}x" for name, ratio in ratios.items() if ratio < 2]
            row(subject, len(ratios), geometric_mean(ratios.values()),
                len(behind) if subject == "all" else "; ".join(behind))


def waiting():
    table("Waiting for a long kernel, percent of a core", "wait", "Cruller", "Intel")
    ours, intel = (call_times(driver, "wait")[0] for driver in (OURS, INTEL))
    for name in ours:
        row(name, ours[name], intel[name])


def generated_code():
    def launches_of(driver, mode):
        work([*driver, "--stats", "stats"], mode)
        return [json.loads(line) for line in Path("stats").read_text().splitlines()]

    def count(launches):
        return [sum(launch[counter] for launch in launches) for counter in COUNTERS]

    def measure(case):
        # A library routine is not made hot, and counts as gaining nothing.
        launches = launches_of(OURS, "check" if isinstance(case, corpus.Call) else "repeat")
        hot = launches if isinstance(case, corpus.Call) else [launches.pop()]
        ours, intel = count(launches), count(launches_of(INTEL, "check"))
        return [ours[0], intel[0]], [*(max(a, 1) / max(b, 1) for a, b in zip(ours, intel)),
                                     count(hot)[0] / ours[0]]

    table("Generated code, modelled: Cruller's count over Intel's", "kernel", "Cruller's cycles",
          "Intel's cycles", *COUNTERS, "specialized over first launch")
    over_corpus(1, measure)


def simulator():
    def measure(case):
        if "cl_khr_fp16 :" in getattr(case, "source", "") and not case.kernel:
            return None  # PoCL has no half arithmetic
        ours, pocl = (work(driver, "time")[options.clock] * 1e3 for driver in (SIMULATOR, POCL))
        return [ours, pocl], [pocl / ours]

    table("The simulator as a device", "kernel", "Cruller ms", "PoCL ms", "speed-up")
    if re.search(options.only, "flat_address_space"):
        program = str(BUILD / "tests/kernels/address_space_test")
        column = 1 if options.clock == "wall" else 2
        ours, pocl = (min(run(*driver, "--", program)[column] for _ in range(2)) * 1e3
                      for driver in (SIMULATOR, POCL))
        row("flat_address_space (whole process)", ours, pocl, pocl / ours)
    over_corpus(corpus.LARGE, measure)


sections = {section.__name__: section for section in
            [large_builds, small_builds, growth, start, calls, waiting, generated_code, simulator]}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}; default all")
parser.add_argument("--only", default="", metavar="REGEX", help="only these kernels or calls")
parser.add_argument("--tuning", action="store_true", help="leave out the held-out kernels")
parser.add_argument("--clock", choices=["wall", "cpu"], default="wall",
                    help="for the simulator; cpu is steadier on a busy machine")
options = parser.parse_args()

ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    os.environ.update(XDG_CACHE_HOME=scratch, PYOPENCL_NO_CACHE="1", OPENBLAS_NUM_THREADS="1")
    for chosen in options.sections or sections:
        sections[chosen]()
sys.exit("\n".join(failures) or None)
