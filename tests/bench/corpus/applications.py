"""Kernels of installed applications and libraries, read from where Debian puts them."""

import ctypes
import hashlib
from functools import partial
from pathlib import Path

import numpy as np
from numpy import float32, int32

from . import Call, Image, Launch, Local, Out, integers, uniform

DARKTABLE = Path("/usr/share/darktable/kernels")
HASHCAT = Path("/usr/share/hashcat/OpenCL")
HASHCAT_OPTIONS = (f"-I {HASHCAT} -D KERNEL_STATIC -D INCLUDE_PATH={HASHCAT} -D XM2S(x)=#x "
                   "-D M2S(x)=XM2S(x) -D LOCAL_MEM_TYPE=1 -D VENDOR_ID=8 -D CUDA_ARCH=0 "
                   "-D VECT_SIZE=1 -D DEVICE_TYPE=4 -D DGST_R0=0 -D DGST_R1=3 -D DGST_R2=2 "
                   "-D DGST_R3=1 -D DGST_ELEM=4 -D ATTACK_EXEC=11 -D ATTACK_KERN=3 "
                   "-D ATTACK_MODE=3 -w")


def darktable(file, kernel, size, arguments):
    return Launch((DARKTABLE / file).read_text(), size, (16, 16), arguments,
                  f"-w -I {DARKTABLE}", kernel)


def case_darktable_vibrance(scale):
    n = 64 * scale
    lab = uniform(n, n, 4, low=-100, high=100)
    weight = 0.25 * np.hypot(lab[..., 1], lab[..., 2]) / 256
    factors = np.stack([1 - weight / 4, 1 + weight, 1 + weight, np.ones_like(weight)], 2)
    return darktable("extended.cl", "vibrance", (n, n), [
        Image(lab), Image(Out(lab * factors, 1e-5)), int32(n), int32(n), float32(0.25)])


def case_darktable_transpose(scale):
    n = 64 * scale
    picture = uniform(n, n, 4)
    return darktable("gaussian.cl", "gaussian_transpose_4c", (n, n), [
        picture, Out(picture.swapaxes(0, 1)), int32(n), int32(n), int32(16), Local(17 * 16 * 16)])


def hashcat(name, order, scale):
    """Hashes 20-byte messages with one of hashcat's hash functions."""
    messages = integers(512 * scale**2, 5)
    digests = b"".join(hashlib.new(name, row.astype(order).tobytes()).digest() for row in messages)
    words = len(digests) // len(messages) // 4
    files = ["vendor.h", "types.h", "platform.cl", "common.cl", f"hash_{name}.cl"]
    return Launch("".join(f'#include "inc_{file}"\n' for file in files) + f"""
        kernel void digest(global const u32 *messages, global u32 *digests) {{
            u32 block[16] = {{0}};
            for (int i = 0; i < 5; i++)
                block[i] = messages[get_global_id(0) * 5 + i];
            {name}_ctx_t context;
            {name}_init(&context);
            {name}_update(&context, block, 20);
            {name}_final(&context);
            for (int i = 0; i < {words}; i++)
                digests[get_global_id(0) * {words} + i] = context.h[i];
        }}""", (len(messages),), (64,),
                  [messages, Out(np.frombuffer(digests, order).astype(np.uint32))],
                  HASHCAT_OPTIONS, "digest")


case_hashcat_md5 = partial(hashcat, "md5", "<u4")
case_hashcat_sha256 = partial(hashcat, "sha256", ">u4")


def clpeak(kernel, items, arguments):
    source, = (text for text in Path("/usr/bin/clpeak").read_bytes().split(b"\0")
               if f"void {kernel}(".encode() in text)
    return Launch(source.decode(), (items,), (256,), arguments, "-cl-mad-enable", kernel)


def case_clpeak_bandwidth(scale):
    data = uniform(4 * scale**2, 16, 256, 4)
    return clpeak("global_bandwidth_v4_local_offset", len(data) * 256,
                  [data, Out(data.sum((1, 3)), 1e-5)])


def case_clpeak_integer(scale):
    x, y = np.full(256, 4, int32), np.arange(256, dtype=int32)
    for _ in range(512):
        x = y * x + y
        y = x * y + x
    return clpeak("compute_integer_v1", 512 * scale**2, [Out(np.tile(y, 2 * scale**2)), int32(4)])


def clblast(routine, layout, queue, *buffers):
    """Calls a routine on row-major data. In `layout`, None stands for the next buffer."""
    handles = (ctypes.c_void_p(buffer.int_ptr) for buffer in buffers)
    arguments = [next(handles) if item is None else
                 ctypes.c_float(item) if isinstance(item, float) else ctypes.c_size_t(item)
                 for item in layout]
    status = getattr(ctypes.CDLL("libclblast.so.1"), routine)(
        *arguments, ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None)
    assert status == 0, f"{routine} returned {status}"


ROW_MAJOR, NOT_TRANSPOSED = 101, 111


def case_clblast_gemm(scale):
    n = 64 + 32 * scale
    a, b = uniform(2, n, n)
    layout = [ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, n, n, n,
              1.0, None, 0, n, None, 0, n, 0.0, None, 0, n]
    return Call(partial(clblast, "CLBlastSgemm", layout), [a, b, Out(a @ b, 1e-5)])


def case_clblast_gemv(scale):
    n = 128 * scale
    a, x = uniform(n, n), uniform(n)
    layout = [ROW_MAJOR, NOT_TRANSPOSED, n, n, 1.0, None, 0, n, None, 0, 1, 0.0, None, 0, 1]
    return Call(partial(clblast, "CLBlastSgemv", layout), [a, x, Out(a @ x, 1e-5)])


def case_clblast_dot(scale):
    x, y = uniform(2, 32768 * scale**2, low=0)
    layout = [x.size, None, 0, None, 0, 1, None, 0, 1]
    return Call(partial(clblast, "CLBlastSdot", layout),
                [Out(np.array([x.astype(float) @ y], float32), 1e-4), x, y])
