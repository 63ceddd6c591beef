"""Holds what our compiler emitted during the witness runs against Intel's and Mesa's software."""

import functools
import itertools
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

BUILD = Path(os.environ["BUILD"])
EMITTED = Path(os.environ["EMITTED"])
ROOT = Path(__file__).parents[3]
HARDWARE = ROOT / "docs/hardware.md"
PROBES = Path(__file__).with_name("probes.cl")
BATCH_BYTES = 1 << 18


def sources_in(test):
    """What the SOURCE(...) macros of a C file enclose."""
    for rest in re.split(r"\bSOURCE\(", test.read_text())[1:]:
        depths = itertools.accumulate((letter == "(") - (letter == ")") for letter in rest)
        yield rest[:list(depths).index(-1)]


@pytest.fixture(scope="module", autouse=True)
def kernels_that_the_runs_do_not_compile(tmp_path_factory):
    """The library's own, the probes, and those of the tests that need the VM or an installation."""
    folder = tmp_path_factory.mktemp("unseen")
    unseen = [source for tests in ("install", "kmod", "vm")
              for test in (ROOT / "tests" / tests).glob("*_test.c") for source in sources_in(test)]
    assert unseen
    run = functools.partial(subprocess.run, cwd=folder, check=True,
                            env=dict(os.environ, CRULLER_DUMP_DIR=EMITTED))
    for source in [*unseen, (ROOT / "ulib/core/gpu_transfer.cl").read_text(), PROBES.read_text()]:
        (folder / "source.cl").write_text(source)
        for gpu in "0x5912", "0x3184":
            run([BUILD / "bin/cruller", "compile", "source.cl", "--options", "-cl-std=CL3.0",
                 "--pci-id", gpu, "-o", "binary"])
            if source in unseen:
                run([BUILD / "tests/backend/variants", BUILD / "lib/cruller/cruller-compiler",
                     "binary"])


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
            subprocess.run([BUILD / "bin/cruller", "disasm", tmp_path / "ours.bin"], stdout=text,
                           check=True)
        iga("-a", tmp_path / "ours.asm", "-o", tmp_path / "again.bin")
        for ours, again in zip(iga("-d", tmp_path / "ours.bin").splitlines(),
                               iga("-d", tmp_path / "again.bin").splitlines(), strict=True):
            assert ours == again, names


@functools.cache
def listing():
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(code for _, code in batches())
        file.flush()
        return iga("-d", file.name)


def test_the_accumulator_is_read_as_it_was_written():
    results = re.findall(r" r\d+\.(\d+)<1>:u?d .*(?:acc0|AccWrEn)", listing())
    assert set(results) == {"0"}
    assert set(re.findall(r" add .*acc0\.0<.*?>:(\w+)", listing())) == {"ud"}


def test_barriers_start_by_clearing_the_notification():
    steps = re.findall(r"mov .* n0\.0.*Switch|signal barrier| wait ", listing())
    words = [step.split()[0] for step in steps]
    assert words and words == ["mov", "signal", "wait"] * (len(words) // 3)


def test_a_write_waits_for_an_earlier_read_of_its_image(tmp_path):
    (tmp_path / "swap.cl").write_text("""
        kernel void swap(read_write image2d_t image, global uint *old) {
            int2 place = (int2)(get_global_id(0), 0);
            uint texel = read_imageui(image, place).x;
            write_imageui(image, place, 1);
            old[place.x] = texel;
        }""")
    subprocess.run([BUILD / "bin/cruller", "compile", "swap.cl", "--options", "-cl-std=CL3.0",
                    "--raw", "."], cwd=tmp_path, check=True)
    before, _ = iga("-d", tmp_path / "swap.bin").split("typed surface write", 1)
    fetched = re.findall(r"sends \S+ +(r\d+).*sampler;", before)
    assert fetched and sorted(fetched) == sorted(re.findall(r"null<1>:ud +(r\d+)", before))


def test_no_thread_ends_with_a_flag_unread():
    """A flag that is still unread at a label or a jump may stay so, and needs a read of its own."""
    pending, escaped, reads = set(), set(), 0
    for line in listing().splitlines():
        predicate, operation = re.fullmatch(r"(\(.*?\)|)(.*)", line).groups()
        pending -= set(re.findall(r"(f[01])\.", predicate))
        pending -= set(re.findall(r"(f[01])\.\d<0", operation))
        if not operation.lstrip().startswith(("sel", "csel")):
            pending |= set(re.findall(r"\)(f[01])\.", operation))
        pending |= set(re.findall(r"(f[01])\.\d<1>", operation))
        if re.search(r"\bL\d+", line):
            escaped |= pending
        if read := re.search(r"mov .* null<1>:ud +(f[01])", line):
            escaped.discard(read[1])
            reads += 1
        if "EOT" in line:
            assert not pending | escaped, line
    assert reads


def forms_in(paths):
    process = subprocess.run([BUILD / "tests/backend/forms"], check=True,
                             input=b"".join(map(Path.read_bytes, paths)), stdout=subprocess.PIPE)
    return set(process.stdout.decode().splitlines())


def probed_forms(folder):
    for command in (["compile", "-q", "-file", PROBES, "-options", "-cl-std=CL2.0",
                     "-output", "probes", "-output_no_suffix"],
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
