"""Runs random kernels on Cruller and on PoCL, and compares their results.

    compare.py FIRST_SEED END_SEED

The seed also chooses the SIMD width. `generator.py SEED` prints a kernel that failed. Each driver
runs in a worker process, which is started again after a kernel that ends it. PoCL is the slower
by far, so its results are kept in the build tree.
"""

import hashlib
import os
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import numpy
import pyopencl

import generator

WIDTHS = [8, 16, 32]
TIME_LIMIT = 30  # seconds for one kernel; a worker that hangs is ended
POCL_BATCH = 20  # kernels in one program, since most of PoCL's time goes on starting a build


def run_kernel(queue, program, seed):
    items = generator.GROUP_SIZE * generator.GROUPS
    random = numpy.random.default_rng(seed)
    arrays = [numpy.zeros(items * generator.OUTPUT_WORDS, numpy.uint32),
              random.integers(0, 1 << 32, generator.INPUT_WORDS, numpy.uint32),
              numpy.zeros(4, numpy.uint32)]
    buffers = [pyopencl.Buffer(queue.context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=array)
               for array in arrays]
    kernel = pyopencl.Kernel(program, f"test{seed}")
    kernel(queue, (items,), (generator.GROUP_SIZE,), *buffers, numpy.uint32(seed * 7))
    for array, buffer in zip(arrays, buffers):
        pyopencl.enqueue_copy(queue, array, buffer)
    return arrays


def open_queue():
    warnings.simplefilter("ignore")
    return pyopencl.CommandQueue(pyopencl.Context(pyopencl.get_platforms()[0].get_devices()))


def options_for(queue, seed):
    if queue.device.platform.name != "Cruller":
        return "-w -cl-opt-disable -DJUMPS=0 -DATTRIBUTES="
    width = WIDTHS[seed % 3]
    return f"-w -DJUMPS=1 -DATTRIBUTES=__attribute__((intel_reqd_sub_group_size({width})))"


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def work(seeds):
    queue = open_queue()
    step = 1 if queue.device.platform.name == "Cruller" else POCL_BATCH
    for batch in (seeds[start:start + step] for start in range(0, len(seeds), step)):
        program = pyopencl.Program(queue.context, "".join(map(generator.generate, batch)))
        for seed in batch:
            signal.alarm(TIME_LIMIT)
            try:
                if seed == batch[0]:
                    program.build(options_for(queue, seed), cache_dir=False)
                result = digest(numpy.concatenate(run_kernel(queue, program, seed)).tobytes())
            except pyopencl.Error as error:
                result = "error: " + " ".join(str(error).split("error: ", 1)[-1].split())[:300]
            print(result, flush=True)


def results_of(driver, seeds):
    environment = dict(os.environ, PYOPENCL_NO_CACHE="1", CRULLER_CACHE="0", POCL_KERNEL_CACHE="0",
                       POCL_WORK_GROUP_METHOD="loops", CRULLER_DEBUG="validate")
    results = []
    while len(results) < len(seeds):
        process = subprocess.run([f"{os.environ['BUILD']}/bin/cruller", "run", *driver, "--",
                                  sys.executable, "-B", __file__, "--work",
                                  *map(str, seeds[len(results):])],
                                 env=environment, stdout=subprocess.PIPE, text=True)
        results += process.stdout.splitlines()
        if len(results) < len(seeds):
            results.append(f"error: the worker ended with status {process.returncode}")
        elif process.returncode:
            results[-1] = "error: a strict report, for this seed or an earlier one"
    return results


def references(seeds):
    store = Path(os.environ["BUILD"], "random-references")
    store.touch()
    known = dict(line.split(" ", 1) for line in store.read_text().splitlines())
    keys = {seed: digest(generator.generate(seed).encode()) for seed in seeds}
    missing = [seed for seed in seeds if keys[seed] not in known]
    with store.open("a") as file:
        for seed, result in zip(missing, results_of(["--icd", "/etc/OpenCL/vendors/pocl.icd"],
                                                    missing)):
            known[keys[seed]] = result
            if not result.startswith("error"):
                print(keys[seed], result, file=file)
    return [known[keys[seed]] for seed in seeds]


def main(seeds):
    failed = 0
    for seed, reference, mine in zip(seeds, references(seeds), results_of(["--strict"], seeds)):
        if mine != reference or mine.startswith("error"):
            failed += 1
            print(f"seed {seed} at SIMD{WIDTHS[seed % 3]}: Cruller {mine}; PoCL {reference}")
    print(f"{len(seeds) - failed} passed, {failed} failed")
    return failed != 0


if __name__ == "__main__":
    if sys.argv[1] == "--work":
        work([int(seed) for seed in sys.argv[2:]])
    else:
        sys.exit(main(range(int(sys.argv[1]), int(sys.argv[2]))))
