"""Runs one pickled case on the first OpenCL device, checks its result and prints figures as JSON.

    worker.py check|repeat|time|build FILE
"""

import json
import os
import pickle
import subprocess
import sys
import time

import numpy as np
import pyopencl as cl
from pyopencl._cl import _Program  # the plain OpenCL object, without PyOpenCL's cache

from corpus import Call, Image, Local, Out

HOT_LAUNCHES, HOT_ITEMS = 16, 1 << 24

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)


def build(source, options=""):
    program = _Program(context, source)
    program._build(options.encode(), None)
    return program


def to_device(argument):
    if isinstance(argument, Local):
        return cl.LocalMemory(argument.size)
    contents = argument.contents if isinstance(argument, Image) else argument
    if isinstance(contents, Out):
        initial = contents.initial
        contents = np.zeros_like(contents.expected) if initial is None else initial
    if not isinstance(contents, np.ndarray):
        return argument
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    if isinstance(argument, Image):
        texel = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
        return cl.Image(context, flags, texel, contents.shape[1::-1], hostbuf=contents)
    return cl.Buffer(context, flags, hostbuf=np.ascontiguousarray(contents))


def verify(argument, memory):
    out, region = argument, {}
    if isinstance(argument, Image):
        out, region = argument.contents, {"origin": (0, 0), "region": memory.shape}
    if not isinstance(out, Out):
        return
    result = np.empty(out.expected.shape, out.expected.dtype)
    cl.enqueue_copy(queue, result, memory, **region)
    if out.tolerance:
        assert abs(result - out.expected).max() <= out.tolerance * abs(out.expected).max(), "wrong"
    else:
        assert (result == out.expected).all(), "wrong"


def launcher(case):
    """Returns a function that takes arguments, and returns one that launches with them."""
    if isinstance(case, Call):
        return lambda arguments: lambda: case.routine(queue, *arguments)
    program = build(case.source, case.options)
    kernel = cl.Kernel(program, case.kernel) if case.kernel else program.all_kernels()[0]

    def bind(arguments):
        for index, argument in enumerate(arguments):
            kernel.set_arg(index, argument)
        return lambda after=None: cl.enqueue_nd_range_kernel(queue, kernel, case.size, case.group,
                                                             wait_for=after)
    return bind


def make_hot(case, launch):
    """Enqueues as much as makes Cruller specialize a kernel, but fails it before it can run."""
    gate = cl.UserEvent(context)
    for _ in range(max(HOT_LAUNCHES, HOT_ITEMS // max(np.prod(case.size), 1024) + 1)):
        launch([gate])
    gate.set_status(-1)
    while "cruller-build" in subprocess.getoutput(f"cat /proc/{os.getpid()}/task/*/comm"):
        time.sleep(0.01)


def best_of(repeats, action):
    samples = []
    for repeat in range(repeats):
        start = time.perf_counter(), time.process_time()
        action(repeat)
        samples.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    return {"wall": min(wall for wall, _ in samples), "cpu": min(cpu for _, cpu in samples)}


def measure(mode, case):
    if mode == "build":
        build("kernel void start_the_compiler() {}")
        # Asking for the binary leaves a driver no code to generate later.
        return best_of(3, lambda repeat: build(f"{case.source} // {repeat}", case.options)
                       .get_info(cl.program_info.BINARIES))
    bind = launcher(case)
    for hot in [False, True][:1 + (mode == "repeat")]:
        arguments = [to_device(argument) for argument in case.arguments]
        launch = bind(arguments)
        if hot:
            make_hot(case, launch)
        launch()
        for argument, memory in zip(case.arguments, arguments):
            verify(argument, memory)
    return best_of(5, lambda _: (launch(), queue.finish())) if mode == "time" else {}


with open(sys.argv[2], "rb") as file:
    print(json.dumps(measure(sys.argv[1], pickle.load(file))))
