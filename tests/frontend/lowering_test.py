"""What the lowering makes of a kernel, as the back end's IR shows it."""

import os
import subprocess

import pytest

CRULLER = os.path.join(os.environ["BUILD"], "bin/cruller")
STIR = "a = (a ^ a >> 7) * 77;"


def ir_of(folder, body, options=""):
    (folder / "in.cl").write_text(f"""kernel void k(global uint *p, global float4 *f, uint n) {{
        uint i = get_global_id(0), a = p[i];
        {body}
    }}""")
    result = subprocess.run([CRULLER, "compile", "in.cl", "--options", options], cwd=folder,
                            capture_output=True, text=True, timeout=60, check=True,
                            env=dict(os.environ, CRULLER_DEBUG="validate,after-ssa"))
    return result.stderr


@pytest.mark.parametrize("work, condition, is_skipped", [
    (STIR, "n", True),
    (STIR, "i & 4", False),
    (STIR * 30, "i & 4", True),
    (f'_Pragma("nounroll") for (int j = 0; j < 9; j++) {{ {STIR} }}', "i & 4", True),
], ids=["uniform", "short", "long", "loop"])
def test_work_for_one_side_of_a_choice(tmp_path, work, condition, is_skipped):
    text = ir_of(tmp_path, f"{work} p[i] = {condition} ? a : 5;")
    assert ("branch" in text[:text.index(" xor ")]) == is_skipped


@pytest.mark.parametrize("options, fuses", [("", False), ("-cl-fast-relaxed-math", True)])
def test_a_product_from_another_statement(tmp_path, options, fuses):
    body = '{ _Pragma("OPENCL FP_CONTRACT ON") float t = f[i].x * f[i].y; f[i].w = t + f[i].z; }'
    assert (" fma " in ir_of(tmp_path, body, options)) == fuses


@pytest.mark.parametrize("options, products", [("", 12), ("-cl-fast-relaxed-math", 6)])
def test_factors_that_a_vector_shares(tmp_path, options, products):
    body = "float4 w = f[i + n]; barrier(CLK_GLOBAL_MEM_FENCE); f[i] = f[i] * w.x * w.y * w.z;"
    assert ir_of(tmp_path, body, options).count("f32 = multiply") == products
