"""darktable and FFmpeg give the pictures that their CPU paths give."""

import re
import subprocess
from pathlib import Path

import cv2
import numpy as np


def ffmpeg(graph, *options):
    frames = subprocess.check_output(
        ["ffmpeg", "-v", "error", *options, "-f", "lavfi", "-i", "testsrc2=s=160x120",
         "-frames", "2", "-vf", graph, "-f", "rawvideo", "-"], stdin=subprocess.DEVNULL)
    return np.frombuffer(frames, np.uint8).astype(float)


def on_device(before, name, after):
    return ffmpeg(f"{before},hwupload,{name},hwdownload,format={after}",
                  "-init_hw_device", "opencl=gpu", "-filter_hw_device", "gpu")


def decibels(a, b):
    return 10 * np.log10(255**2 / max(np.mean((a - b)**2), 1e-9))


NOISY = "format=yuv420p,noise=alls=20:all_seed=1"


def test_ffmpeg_unsharp():
    expected = ffmpeg(f"{NOISY},unsharp=la=1.5")
    assert decibels(on_device(NOISY, "unsharp_opencl=la=1.5", "yuv420p"), expected) > 40
    assert decibels(ffmpeg(NOISY), expected) < 30


def test_ffmpeg_nlmeans(monkeypatch):
    """FFmpeg's CPU filter is another algorithm, so the reference is this filter on PoCL."""
    result = on_device(NOISY, "nlmeans_opencl=s=10:p=3:r=5", "yuv420p")
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    assert abs(result - on_device(NOISY, "nlmeans_opencl=s=10:p=3:r=5", "yuv420p")).max() <= 1


def test_ffmpeg_tonemap():
    hdr = ("lutyuv=y=16+(val-16)/2:u=128:v=128,format=p010,"
           "setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc:range=tv")
    expected = ffmpeg(f"{hdr},zscale=t=linear:npl=100,format=gbrpf32le,tonemap=clip:desat=0,"
                      "zscale=t=bt2020-10:m=bt2020nc:r=tv,format=nv12")
    result = on_device(hdr, "tonemap_opencl=tonemap=clip:desat=0:t=bt2020:format=nv12", "nv12")
    assert decibels(result, expected) > 40


def test_darktable_export(tmp_path):
    y, x = np.indices((192, 256))
    cv2.imwrite(tmp_path / "in.png", np.dstack([x, y, x ^ y]).astype(np.uint8))

    def export(name, *options):
        log = subprocess.check_output(
            ["darktable-cli", tmp_path / "in.png", tmp_path / name, "--width", "200", "--core",
             "--configdir", tmp_path / "config", "--cachedir", tmp_path / "cache", *options],
            text=True)
        return log, cv2.imread(tmp_path / name).astype(float)

    log, result = export("gpu.png", "-d", "opencl", "-d", "perf", "--conf", "opencl=TRUE",
                         "--conf", "opencl_scheduling_profile=very fast GPU")
    programs = Path("/usr/share/darktable/kernels/programs.conf").read_text()
    assert "FINALLY: opencl is AVAILABLE" in log and "on GPU" in log and "on CPU" not in re.sub(
        ".*gamma.*", "", log), log
    assert len(list(tmp_path.glob("cache/cached*/*.bin"))) == len(re.findall(r"(?m)^\w", programs))
    assert abs(result - export("cpu.png", "--disable-opencl")[1]).max() <= 1
