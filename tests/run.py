"""Runs cmocka programs and pytest files, and ends with the line `N passed, N failed`.

    run.py [--expect FILE] TEST... [--under COMMAND TEST...]...

Tests after --under run inside that command. An expectations file has lines `program.case: reason`
for cases that must fail; one that passes is a failure, so that the list stays true.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

TIME_LIMIT = 1200


def read_expectations(path):
    lines = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
    return dict(line.split(": ", 1) for line in lines)


def run_program(test, wrapper, folder):
    """Yields (case, outcome, detail) for each case of one test program."""
    environment = dict(os.environ, CMOCKA_MESSAGE_OUTPUT="XML", CMOCKA_XML_FILE=f"{folder}/%g.xml")
    command = [test]
    if test.endswith(".py"):
        command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider",
                   "--import-mode=importlib", f"--junitxml={folder}/pytest.xml", test]
    process = subprocess.run(["timeout", "-v", str(TIME_LIMIT), *wrapper, *command],
                             env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                             text=True, errors="replace")
    cases = [case for report in sorted(Path(folder).glob("*.xml"))
             for case in ElementTree.parse(report).iter("testcase")]
    explained = False
    for case in cases:
        faults = case.findall("failure") + case.findall("error")
        if faults:
            explained = True
            yield case.get("name"), "failed", f"{faults[0].text}\n{process.stdout}"
        else:
            yield case.get("name"), "passed" if case.find("skipped") is None else "skipped", ""
    if not cases or (process.returncode and not explained):
        yield "exit", "failed", f"exit status {process.returncode}\n{process.stdout}"


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--expect", type=Path)
    parser.add_argument("--under", nargs="+", action="append", default=[])
    parser.add_argument("tests", nargs="*")
    options = parser.parse_args()
    expected = read_expectations(options.expect) if options.expect else {}

    totals = {"passed": 0, "failed": 0, "skipped": 0}
    for wrapper, *tests in [["", *options.tests], *options.under]:
        if wrapper:
            print(f"Under {wrapper}")
        for test in tests:
            start = time.monotonic()
            with tempfile.TemporaryDirectory() as folder:
                results = list(run_program(test, shlex.split(wrapper), folder))
            print(f"  {test}: {len(results)} cases, {time.monotonic() - start:.1f} s", flush=True)
            for case, outcome, detail in results:
                name = f"{Path(test).stem}.{case}"
                if name in expected and outcome == "failed":
                    outcome = "skipped"
                    print(f"    fails as expected, {name}: {expected[name]}")
                elif name in expected:
                    outcome, detail = "failed", "listed as an expected failure, but did not fail"
                if outcome == "failed":
                    print(f"FAILED {name}\n{detail}", flush=True)
                totals[outcome] += 1

    skipped = f", {totals['skipped']} skipped" if totals["skipped"] else ""
    print(f"{totals['passed']} passed, {totals['failed']} failed{skipped}")
    return 1 if totals["failed"] or not totals["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
