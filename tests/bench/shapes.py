"""Programs that grow in one way each, to show how build time follows size.

SHAPES maps a name to a function of the scale, where 1 is a large kernel of the usual kind.
"""


def kernel(body, name="k"):
    return f"""kernel void {name}(global float *a, global const int *b, int n) {{
        int i = get_global_id(0);
        float x = a[i], y = 1;
        {body}
        a[i] = x + y;
    }}"""


def repeat(count, text):
    """Each @ becomes the number of its copy."""
    return "\n".join(text.replace("@", str(number)) for number in range(count))


def repeated(count, text, around="{}"):
    return lambda scale: kernel(around.format(repeat(count * scale, text)))


SHAPES = {
    "straight line": repeated(300, "x = x * @.5f + y; y = y * x - @.25f;"),
    "loads and stores": repeated(100, "x += a[i + @ * n] * b[i + @]; a[b[@] + i] = x;"),
    "branches": repeated(100, "if (x > @) x = x * y + b[i + @]; else a[i + @ * n] = y += x;"),
    "early returns": repeated(100, "x = x * y + b[i + @]; if (x > @) return;"),
    "switch cases": repeated(100, "case @: x = x * @ + y; y -= a[@]; break;",
                             "for (int j = 0; j < n; j++) switch (b[i + j]) {{ {} }}"),
    "loops": repeated(20, "for (int j = 0; j < n; j++) x = x * @.5f + b[j + @];"),
    "unrolled loops": repeated(20, "for (int j = 0; j < 8; j++) x = x * @.5f + b[j * n + @];"),
    "nested loops": repeated(10, "for (int j = 0; j < n; j++) for (int k = 0; k < b[j]; k++) "
                                 "if ((x += a[j * n + k + @]) > @) y += x;"),
    "barriers": repeated(25, "t[i] = x; barrier(CLK_LOCAL_MEM_FENCE); if (i <= @) x += t[i ^ @]; "
                             "barrier(CLK_LOCAL_MEM_FENCE);", "local float t[256]; {}"),
    "math functions": repeated(20, "x = sin(x) + pow(y, x); y = log(y + @);"),
    "spills": lambda scale: kernel(
        repeat(100 * scale, "float v@ = a[i + @ * n];") + "barrier(CLK_GLOBAL_MEM_FENCE);"
        "for (int j = 0; j < n; j++) {" + repeat(100 * scale, "x = x * v@ + y;") + "}"),
    "kernels": lambda scale: repeat(
        10 * scale, kernel("for (int j = 0; j < n; j++) x += sqrt(a[j * @ + i]);", "k@")),
    "constant table": lambda scale: (
        "constant float t[] = {" + repeat(10000 * scale, "@.5f,") + "};" + kernel("x = t[b[i]];")),
}
