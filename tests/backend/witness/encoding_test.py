"""Holds what our compiler emitted during the witness runs against Intel's and Mesa's software."""

import os
import re
import subprocess
from pathlib import Path

EMITTED = Path(os.environ["EMITTED"])
HARDWARE = Path(__file__).parents[3] / "docs/hardware.md"
BATCH_BYTES = 1 << 18


def iga(*arguments):
    process = subprocess.run(["iga64", "-p=9", *arguments], capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def batches():
    """Jumps are relative, so kernels can be laid end to end and checked together."""
    names, code = [], b""
    for path in sorted(EMITTED.glob("*.bin")):
        names.append(path.name)
        code += path.read_bytes()
        if len(code) > BATCH_BYTES:
            yield names, code
            names, code = [], b""
    if names:
        yield names, code


def test_every_kernel_reassembles_to_the_same_instructions(tmp_path):
    count = 0
    for names, code in batches():
        (tmp_path / "ours.bin").write_bytes(code)
        text = iga("-d", tmp_path / "ours.bin")
        assert "illegal" not in text, names
        (tmp_path / "ours.asm").write_text(text)
        iga("-a", "-Wregions", tmp_path / "ours.asm", "-o", tmp_path / "again.bin")
        again = iga("-d", tmp_path / "again.bin")
        for ours, theirs in zip(text.splitlines(), again.splitlines(), strict=True):
            assert ours == theirs, names
        count += len(names)
    assert count > 100


def test_cruller_disasm_writes_what_intels_assembler_reads(tmp_path):
    for names, code in batches():
        (tmp_path / "ours.bin").write_bytes(code)
        with open(tmp_path / "ours.asm", "w") as text:
            subprocess.run([Path(os.environ["BUILD"], "bin/cruller"), "disasm",
                            tmp_path / "ours.bin"], stdout=text, check=True)
        iga("-a", tmp_path / "ours.asm", "-o", tmp_path / "again.bin")
        for ours, again in zip(iga("-d", tmp_path / "ours.bin").splitlines(),
                               iga("-d", tmp_path / "again.bin").splitlines(), strict=True):
            assert ours == again, names


def forms_in(paths):
    process = subprocess.run([Path(os.environ["BUILD"], "tests/backend/forms")], check=True,
                             input=b"".join(map(Path.read_bytes, paths)), stdout=subprocess.PIPE)
    return set(process.stdout.decode().splitlines())


def probed_forms(folder):
    for command in (["compile", "-q", "-file", Path(__file__).with_name("probes.cl"), "-options",
                     "-cl-std=CL2.0", "-output", "probes", "-output_no_suffix"],
                    ["disasm", "-file", "probes", "-dump", "."]):
        subprocess.run(["ocloc", *command, "-device", "kbl"], cwd=folder, check=True,
                       stdout=subprocess.DEVNULL)
    return forms_in(folder.glob("*_KernelHeap.dat"))


def test_forms_that_no_witness_emits_are_documented(tmp_path):
    ours = forms_in(EMITTED.glob("*.bin"))
    theirs = probed_forms(tmp_path) | set((EMITTED / "witnesses.txt").read_text().splitlines())
    assert len(ours) > 100
    documented = set(re.findall("`([^`]*)`", HARDWARE.read_text()))
    assert not ours - theirs - documented, "; ".join(sorted(ours - theirs - documented))
