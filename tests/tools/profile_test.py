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

    track, draw, read = json.loads((tmp_path / "timeline").read_text())["traceEvents"]
    assert track["args"]["name"] == "Queue 0" and track["tid"] == draw["tid"] == read["tid"]
    assert (draw["name"], draw["ph"], read["name"]) == ("draw", "X", "read")
    assert draw["ts"] < draw["ts"] + draw["dur"] <= read["ts"]


def test_program_without_opencl(tmp_path):
    result = profile(tmp_path / "timeline", "false")
    assert result.returncode == 1 and "no OpenCL command" in result.stderr
    assert not (tmp_path / "timeline").exists()


def test_no_two_slices_overlap_on_a_track(tmp_path):
    commands = [(7, 0, 10, 30), (8, 0, 0, 15), (7, 0, 0, 20), (7, 1, 40, 50), (7, 0, 20, 25)]
    lines = "\n".join(
        json.dumps(dict(zip(("process", "queue", "start", "end"), command), command="read"))
        for command in commands)
    profile(tmp_path / "timeline", "sh", "-c", 'echo "$0" >>"$CRULLER_PROFILE"', lines)
    events = json.loads((tmp_path / "timeline").read_text())["traceEvents"]
    assert [(event["pid"], event["tid"], event["args"]["start"]) for event in events
            if event["ph"] == "X"] == [(7, 1, 0), (7, 2, 10), (7, 1, 20), (7, 3, 40), (8, 4, 0)]


def test_unwritable_timeline_is_refused_before_the_run(tmp_path):
    result = profile(tmp_path / "none/timeline", "echo", "ran")
    assert result.returncode == 1 and not result.stdout and "No such file" in result.stderr
