"""Runs piglit's `cl` profile under a command, and ends with the line `N passed, N failed`.

    piglit.py [--expect FILE] [--every N] [--only REGEX] [--jobs N] -- COMMAND...

An expectations file has lines `test: reason` for tests that must fail; one that passes is a
failure, so that the list stays true, and so is one that draws a report.
`--every N` takes a fixed sample: each Nth test by name.
"""

import argparse
import ast
import gzip
import json
import os
import re
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

PIGLIT = Path("/usr/lib/x86_64-linux-gnu/piglit")
TIME_LIMIT = 600

read_expectations = runpy.run_path(f"{Path(__file__).parent}/../run.py")["read_expectations"]


def read_profile():
    """Returns each test's command by name."""
    tests = {}
    with gzip.open(PIGLIT / "tests/cl.xml.gz") as file:
        for test in ElementTree.parse(file).getroot():
            options = {option.get("name"): ast.literal_eval(option.get("value")) for option in test}
            program, *arguments = options.get("command") or ["cl-program-tester",
                                                             options["filename"]]
            tests[test.get("name")] = [str(PIGLIT / "bin" / program), *arguments]
    return tests


def run_test(command):
    """Returns the outcome and what was printed. A strict report fails a test that passed."""
    process = subprocess.run(["timeout", "-v", str(TIME_LIMIT), *command], cwd=PIGLIT,
                             env=dict(os.environ, PIGLIT_SOURCE_DIR=str(PIGLIT)), text=True,
                             errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    verdicts = re.findall(r'^PIGLIT: (\{"result".*)', process.stdout, re.MULTILINE)
    result = json.loads(verdicts[-1])["result"] if verdicts and not process.returncode else "fail"
    return {"pass": "passed", "skip": "skipped"}.get(result, "failed"), process.stdout


def excerpt(output):
    lines = output.splitlines()
    telling = [line for line in lines if re.search("error|fail|cruller|expect", line, re.I)]
    return "\n".join(f"    {line[:200]}" for line in telling[:8] or lines[-8:])


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--expect", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--only", default="")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    expected = read_expectations(options.expect) if options.expect else {}
    tests = read_profile()
    if unknown := expected.keys() - tests.keys():
        sys.exit(f"{options.expect}: piglit has no test {', '.join(sorted(unknown))}")
    names = [name for name in sorted(tests) if re.search(options.only, name)][::options.every]
    wrapper = [os.path.abspath(word) if os.path.isfile(word) else word for word in options.command]

    totals = {"passed": 0, "failed": 0, "skipped": 0, "failed as expected": 0}
    with ThreadPoolExecutor(options.jobs) as pool:
        results = pool.map(lambda name: run_test(wrapper + tests[name]), names)
        for name, (outcome, output) in zip(names, results):
            if name in expected and outcome == "failed":
                if "cruller simulator:" not in output:
                    outcome = "failed as expected"
            elif name in expected:
                outcome, output = "failed", "listed as an expected failure, but did not fail"
            if outcome == "failed":
                print(f"FAILED {name}\n{excerpt(output)}", flush=True)
            totals[outcome] += 1

    print(", ".join(f"{count} {outcome}" for outcome, count in totals.items()
                    if count or outcome in ("passed", "failed")))
    return 1 if totals["failed"] or not totals["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
