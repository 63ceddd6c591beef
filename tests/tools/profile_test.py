"""`cruller profile` on the example."""

import json
import os
import re
import subprocess

BUILD = os.environ["BUILD"]


def profile(timeline, *command):
    return subprocess.run([f"{BUILD}/bin/cruller", "profile", "-o", timeline, "--", *command],
                          capture_output=True, text=True,
                          env=dict(os.environ, CRULLER_DEVICE="sim"))


def test_example(tmp_path):
    result = profile(tmp_path / "timeline", f"{BUILD}/examples/mandelbrot", tmp_path / "picture")
    assert result.returncode == 0 and "pixels match" in result.stdout
    assert re.search(r" 1 +(8|16|32) +\d+ +0 B  draw\n", result.stderr)
    assert re.search(rf" 1 +{1024 * 768}  read\n", result.stderr)
    share, text = re.search(r"([\d.]+)%  <source>:2  (.*)", result.stderr).groups()
    assert float(share) > 80 and text.startswith("int steps_to_escape")

    draw, read = json.loads((tmp_path / "timeline").read_text())["traceEvents"]
    assert (draw["name"], draw["ph"], read["name"]) == ("draw", "X", "read")
    assert draw["ts"] < draw["ts"] + draw["dur"] <= read["ts"]


def test_program_without_opencl(tmp_path):
    result = profile(tmp_path / "timeline", "false")
    assert result.returncode == 1 and "no OpenCL command" in result.stderr
