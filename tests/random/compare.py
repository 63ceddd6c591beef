"""Runs random kernels on Cruller and on PoCL, and compares their results.

    compare.py FIRST_SEED END_SEED

The seed also chooses the SIMD width. `generator.py SEED` prints a kernel that failed. Each driver
runs in a worker process, which is started again after a kernel that ends it.
"""

import hashlib
import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import generator

WIDTHS = [8, 16, 32]


def run_kernel(queue, source, seed, options):
    import numpy
    import pyopencl

    items = generator.GROUP_SIZE * generator.GROUPS
    random = numpy.random.default_rng(seed)
    arrays = [numpy.zeros(items * generator.OUTPUT_WORDS, numpy.uint32),
              random.integers(0, 1 << 32, generator.INPUT_WORDS, numpy.uint32),
              numpy.zeros(4, numpy.uint32)]
    buffers = [pyopencl.Buffer(queue.context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=array)
               for array in arrays]
    program = pyopencl.Program(queue.context, source).build(options, cache_dir=False)
    program.test(queue, (items,), (generator.GROUP_SIZE,), *buffers, numpy.uint32(seed * 7))
    for array, buffer in zip(arrays, buffers):
        pyopencl.enqueue_copy(queue, array, buffer)
    return arrays


def open_queue():
    import pyopencl

    warnings.simplefilter("ignore")
    return pyopencl.CommandQueue(pyopencl.Context(pyopencl.get_platforms()[0].get_devices()))


def options_for(queue, seed):
    if queue.device.platform.name != "Cruller":
        return "-w -cl-opt-disable -DJUMPS=0 -DATTRIBUTES="
    width = WIDTHS[seed % 3]
    return f"-w -DJUMPS=1 -DATTRIBUTES=__attribute__((intel_reqd_sub_group_size({width})))"


def work(first, end):
    import pyopencl

    queue = open_queue()
    for seed in range(first, end):
        try:
            arrays = run_kernel(queue, generator.generate(seed), seed, options_for(queue, seed))
            result = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
        except pyopencl.Error as error:
            result = "error: " + " ".join(str(error).split())[:500]
        print(result, flush=True)


def results_of(driver, first, end):
    environment = dict(os.environ, PYOPENCL_NO_CACHE="1", CRULLER_CACHE="0", POCL_KERNEL_CACHE="0",
                       POCL_WORK_GROUP_METHOD="loops", CRULLER_DEBUG="validate")
    results = []
    while first + len(results) < end:
        process = subprocess.run([f"{os.environ['BUILD']}/bin/cruller", "run", *driver, "--",
                                  sys.executable, "-B", __file__, "--work",
                                  str(first + len(results)), str(end)],
                                 env=environment, stdout=subprocess.PIPE, text=True)
        results += process.stdout.splitlines()
        if first + len(results) < end:
            results.append(f"error: the worker ended with status {process.returncode}")
        elif process.returncode:
            results[-1] = "error: a strict report, for this seed or an earlier one"
    return results


def main(first, end):
    drivers = [["--strict"], ["--icd", "/etc/OpenCL/vendors/pocl.icd"]]
    with ThreadPoolExecutor() as pool:
        ours, theirs = pool.map(lambda driver: results_of(driver, first, end), drivers)
    failed = 0
    for seed, mine, reference in zip(range(first, end), ours, theirs):
        if mine != reference or mine.startswith("error"):
            failed += 1
            print(f"seed {seed} at SIMD{WIDTHS[seed % 3]}: Cruller {mine}; PoCL {reference}")
    print(f"{end - first - failed} passed, {failed} failed")
    return failed != 0


if __name__ == "__main__":
    if sys.argv[1] == "--work":
        work(int(sys.argv[2]), int(sys.argv[3]))
    else:
        sys.exit(main(int(sys.argv[1]), int(sys.argv[2])))
