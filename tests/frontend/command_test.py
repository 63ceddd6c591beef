"""`cruller compile`: source as people save it, options as they type them, and clear errors."""

import os
import subprocess

import pytest

CRULLER = os.path.join(os.environ["BUILD"], "bin/cruller")
CLEAN = """#define SCALE(x) \\
    ((x) * 3)
// a comment
kernel void k(global int *a) { a[get_global_id(0)] = SCALE(a[0]); }
"""
USES_VALUE = "kernel void k(global int *a) { a[get_global_id(0)] = VALUE; }\n"


def run(folder, source, options=""):
    (folder / "in.cl").write_bytes(source if isinstance(source, bytes) else source.encode())
    return subprocess.run([CRULLER, "compile", "in.cl", "--options", options, "--raw", "raw"],
                          cwd=folder, capture_output=True, text=True, errors="replace", timeout=60,
                          env=dict(os.environ, CRULLER_DEBUG="validate"))


def code_of(folder, source, options=""):
    result = run(folder, source, options)
    assert (result.returncode, result.stderr) == (0, "")
    return (folder / "raw/k.bin").read_bytes()


@pytest.mark.parametrize("saved", [
    b"\xef\xbb\xbf" + CLEAN.encode(),
    CLEAN.replace("\n", "\r\n").encode(),
    CLEAN.replace("\n", "\r").encode(),
    CLEAN.replace("a comment", "caf\xe9").encode("latin-1"),
    CLEAN.rstrip().encode(),
    CLEAN.encode() + b"\0",
    CLEAN.encode() + b"\x1a",
    CLEAN.encode("utf-16"),
], ids=["bom", "crlf", "cr", "latin-1", "no-newline", "terminator", "control-z", "utf-16"])
def test_source_as_saved(tmp_path, saved):
    assert code_of(tmp_path, saved, "-Werror") == code_of(tmp_path, CLEAN)


@pytest.mark.parametrize("options", [
    "-DVALUE=65", "-D VALUE=65", "\t-D  VALUE=65\r\n", '-D "VALUE=60 + 5"', '-DVALUE="60 + 5"',
    "-D 'VALUE=60 + 5'", "-DVALUE='A'", '-DVALUE=\\"A\\"[0]', "-D F(x)=x+5 -D VALUE=F(60)",
    "-DVALUE=1 -UVALUE -DVALUE=65", "-DVALUE=65 -cl-intel-greater-than-4GB-buffer-required -g",
])
def test_definitions(tmp_path, options):
    assert code_of(tmp_path, USES_VALUE, options) == code_of(tmp_path, USES_VALUE, "-DVALUE=0x41")


@pytest.mark.parametrize("options", ['-I "my dir"', '-I"my dir"', "-I'my dir'", "-I my\\ dir",
                                     '-I missing -I "./my dir/"'])
def test_include_paths(tmp_path, options):
    (tmp_path / "my dir").mkdir()
    (tmp_path / "my dir/value.h").write_bytes(b"\xef\xbb\xbf#define VALUE 65\r\n")
    assert (code_of(tmp_path, "#include <value.h>\n" + USES_VALUE, options) ==
            code_of(tmp_path, USES_VALUE, "-DVALUE=65"))


def chain(first, link, levels):
    return first + "".join(link.format(i, i + 1) for i in range(levels))


def calls(levels, link="int f{1}(int x) {{ return f{0}(x) + 1; }}"):
    return (chain("int f0(int x) { return x * x + 1; }", link, levels) +
            f"kernel void k(global int *a) {{ *a = f{levels}(*a); }}")


ERRORS = {
    "syntax": ("kernel void k() {\n  int x = ;\n}", "", "in.cl:2:11: error: expected expression"),
    "pragma": ("#pragma OPENCL EXTENSION made_up : enable", "-Werror", "'made_up'"),
    "option": (CLEAN, "-load evil.so", "'-load' is not a build option"),
    "value": (CLEAN, "-I", "'-I' needs a value"),
    "quote": (CLEAN, '-I "a b', "never closed"),
    "header": ('#include "/dev/zero"', "", "file not found"),
    "function": ("int f(int); kernel void k(global int *a) { *a = f(1); }", "",
                 "undefined function 'f'"),
    "variable": ("extern constant int c; kernel void k(global int *a) { *a = c; }", "",
                 "undefined variable 'c'"),
    "recursion": ("int g(int); int f(int x) { return x ? g(x - 1) * 2 : 1; }"
                  "int g(int x) { return f(x) + 1; } kernel void k(global int *a) { *a = f(*a); }",
                  "", "does not allow recursion"),
    "local": ("kernel void k(global int *a) { local int b[20000]; b[*a] = 1; *a = b[a[1]]; }", "",
              "80000 bytes of local memory; the limit is 65536"),
    "private": ("kernel void k(global int *a) { int b[1 << 20]; b[*a] = 1; *a = b[a[1]]; }", "",
                "4194304 bytes of private memory"),
    "data": ("global char big[1L << 40]; kernel void k(global int *a) { big[*a]++; }",
             "-cl-std=CL3.0", "with 'big', the program's variables pass the limit"),
    "pipe": ("kernel void k(write_only pipe int p) { int x = 1; write_pipe(p, &x); }",
             "-cl-std=CL2.0", "pipes are not supported"),
    "enqueue": ("kernel void k(global int *a) { enqueue_kernel(get_default_queue(), 0,"
                "ndrange_1D(1), ^{ *a = 1; }); }", "-cl-std=CL2.0", "enqueue is not supported"),
    "alias": ('void f() {} void g() __attribute__((alias("f"))); kernel void k() { g(); }', "",
              "'g' is an alias"),
    "assembly": ('kernel void k() { __asm__ volatile("nop"); }', "", "inline assembly"),
    "width": ("__attribute__((intel_reqd_sub_group_size(4))) kernel void k() {}", "",
              "must be 8, 16 or 32"),
    "inlining": (calls(40, "int f{1}(int x) {{ return f{0}(f{0}(x)); }}"), "",
                 "with its calls inlined"),
    "brackets": ("constant int c = " + "(" * 100000 + "1" + ")" * 100000, "", "nesting level"),
    "operators": ("int f(int x) { return " + "~" * 100000 + "x; }", "", "nested too deeply"),
    "statements": ("void f(int x) { " + "if (x) " * 100000 + "; }", "", "nested too deeply"),
    "macro arguments": ("#define F(x) x\nconstant int c = " + "F(" * 100000 + "1" + ")" * 100000,
                        "", "512 nesting levels in a macro's arguments"),
    "dimensions": ("void f() { int a" + "[(1)]" * 100000 + "; }", "", "levels in a chain"),
    "swizzles": ("int2 f(int2 v) { return v" + ".yx" * 100000 + "; }", "", "levels in a chain"),
    "structures": (chain("typedef int t0;", "typedef struct {{ t{0} x; }} t{1};", 100000), "",
                   "512 nesting levels in a type"),
    "arrays": (chain("typedef int t0;", "typedef t{0} t{1}[1];", 100000), "",
               "512 nesting levels in a type"),
    "calls": (calls(600), "", "512 nesting levels"),
    "vector": ("typedef int wide __attribute__((vector_size(65536)));"
               "kernel void k(global wide *a) { a[0] *= a[1]; }", "", "more than 256 elements"),
    "size": (" " * (65 << 20), "", "the limit is 67108864"),
}


@pytest.mark.parametrize("name", ERRORS)
def test_errors_name_their_cause(tmp_path, name):
    source, options, cause = ERRORS[name]
    result = run(tmp_path, source, options)
    assert result.returncode == 1
    assert cause in result.stderr


def test_nesting_within_the_limits_builds(tmp_path):
    source = ("#define F(x) x\n" + calls(500) +
              chain("typedef int t0;", "typedef struct {{ t{0} x; }} t{1};", 500) +
              "kernel void deep(global t500 *a, global int2 *b) { (*a)" + ".x" * 500 + " = " +
              "F(" * 500 + "1" + ")" * 500 + ";" + "b[0].x = b[1].y + b[2].x;" * 600 + "}")
    assert run(tmp_path, source).returncode == 0


@pytest.mark.parametrize("version", ["1.2", "2.0", "3.0"])
def test_only_offered_extensions_are_defined(tmp_path, version):
    source = """
        #if !cl_khr_fp64 || !cl_khr_subgroups || !cl_khr_subgroup_ballot || !cl_intel_subgroups
        #error missing
        #endif
        #if cl_khr_mipmap_image || cl_khr_gl_msaa_sharing || cl_ext_float_atomics
        #error not offered
        #endif
        #if __OPENCL_C_VERSION__ == 300 && (__opencl_c_pipes || !__opencl_c_subgroups)
        #error wrong features
        #endif
        #pragma OPENCL EXTENSION cl_khr_subgroup_ballot : enable
        kernel void k(global uint *a) { *a = sub_group_ballot(*a).x + sub_group_reduce_add(*a); }
    """
    assert code_of(tmp_path, source, f"-Werror -cl-std=CL{version}")


def test_line_tables_do_not_change_the_code(tmp_path):
    source = """inline float f(float x) { return x > 1 ? sin(x) : x; }
        kernel void k(global float *a, int n) { for (int i = 0; i < n; i++) a[i] = f(a[i + n]); }"""
    assert code_of(tmp_path, source, "-g") == code_of(tmp_path, source)


def test_a_missing_header_can_be_asked_for(tmp_path):
    source = '#if !__has_include("no/such.h")\n#define VALUE 65\n#endif\n' + USES_VALUE
    assert code_of(tmp_path, source) == code_of(tmp_path, USES_VALUE, "-DVALUE=65")


def test_running_out_of_memory(tmp_path):
    macros = "".join(f"#define M{i + 1}(x) M{i}(M{i}(x))\n" for i in range(6))
    (tmp_path / "in.cl").write_text(f"#define M0(x) x x\n{macros}M6(;)")
    result = subprocess.run(["prlimit", f"--data={256 << 20}", CRULLER, "compile", "in.cl"],
                            cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "the compiler ran out of memory" in result.stderr


def test_intel_sub_groups_in_a_header(tmp_path):
    text = "kernel void k(global uint *a) { a[1] = intel_sub_group_block_read(a); }\n"
    (tmp_path / "k.h").write_text(text)
    assert code_of(tmp_path, '#include "k.h"\n') == code_of(tmp_path, text)


SPIRV = """
    OpCapability Addresses
    OpCapability Kernel
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    %void = OpTypeVoid
    %int = OpTypeInt 32 0
    %pointer = OpTypePointer CrossWorkgroup %int
    %type = OpTypeFunction %void %pointer
    %value = OpConstant %int 65
    %k = OpFunction %void None %type
    %a = OpFunctionParameter %pointer
    %entry = OpLabel
    OpStore %a %value Aligned 4
    OpReturn
    OpFunctionEnd
"""


def test_spirv(tmp_path):
    module = subprocess.run(["spirv-as", "--target-env", "spv1.0", "-o", "-", "-"], check=True,
                            input=SPIRV.encode(), capture_output=True).stdout
    assert code_of(tmp_path, module) == code_of(tmp_path, "kernel void k(global int *a) {*a = 65;}")
    truncated = run(tmp_path, module[:-22])
    assert truncated.returncode == 1
    assert "the SPIR-V module is invalid" in truncated.stderr
