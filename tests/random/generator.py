"""Writes random OpenCL C kernels whose every result the language defines.

    generator.py SEED

Signed arithmetic goes through unsigned types, divisors are guarded, indices are masked, loops are
bounded, and floating-point values stay small integers, so that each operation on them is exact.
"""

import random
import sys
from dataclasses import dataclass

INPUT_WORDS = 1024
OUTPUT_WORDS = 16  # for each work-item
GROUP_SIZE = 48    # leaves a partly filled thread at SIMD32
GROUPS = 2

BITS = {"char": 8, "short": 16, "int": 32, "long": 64}


@dataclass(frozen=True)
class Type:
    base: str
    signed: bool
    count: int = 1

    def __str__(self):
        return f"{'' if self.signed else 'u'}{self.base}{self.count if self.count > 1 else ''}"

    @property
    def scalar(self):
        return Type(self.base, self.signed)

    @property
    def unsigned(self):
        return Type(self.base, False, self.count)

    @property
    def bits(self):
        return BITS[self.base]


UINT = Type("int", False)


def convert(text, to):
    return f"convert_{to}({text})"


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.seed = seed
        self.names = 0
        self.places = []     # (function that gives an lvalue, its type)
        self.functions = []  # (name, result, parameter types)
        self.loops = 0
        self.in_kernel = False
        self.vector_share = self.random.choice([0, 0.15, 0.4])
        self.bases = self.random.choice([list(BITS), ["int"], ["int", "long"], ["char", "short"]])

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def chance(self, share):
        return self.random.random() < share

    def pick(self, *choices):
        return self.random.choice(choices)

    def type(self, count=None):
        count = count or (self.pick(2, 3, 4, 4, 8, 16) if self.chance(self.vector_share) else 1)
        return Type(self.pick(*self.bases), self.chance(0.5), count)

    def constant(self, kind):
        top = 1 << kind.bits
        value = self.pick(0, 1, 2, 3, 7, top - 1, top // 2, top // 2 - 1, self.random.randrange(64),
                          1 << self.random.randrange(kind.bits), self.random.randrange(top))
        return f"({kind})(({kind.scalar}){value}UL)"

    def adapt(self, text, have, want):
        if have.count != want.count:
            if have.count > 1:
                lanes = "".join(f"{self.random.randrange(have.count):x}" for _ in range(want.count))
                text, have = f"({text}).s{lanes}", Type(have.base, have.signed, want.count)
            else:
                return f"({want})({convert(text, want.scalar)})"
        if have == want:
            return text
        return f"convert_{want}{'_sat' if self.chance(0.1) else ''}({text})"

    def leaf(self, kind):
        if self.chance(0.15):
            return self.constant(kind)
        if self.in_kernel and self.chance(0.15):
            return self.adapt(self.pick("id", "scalar", "(uint)get_group_id(0)", "lid"), UINT, kind)
        place, have = self.pick(*self.places)
        return self.adapt(place(), have, kind)

    def index(self, size):
        scalars = [place for place, kind in self.places if kind.count == 1]
        if self.chance(0.4) or not scalars:
            return str(self.random.randrange(size))
        return f"(uint){self.pick(*scalars)()} % {size}u"

    def wrapping(self, kind, operator, left, right):
        wide = Type("int", False) if kind.count == 1 and kind.bits < 32 else kind.unsigned
        return convert(f"{convert(left, wide)} {operator} {convert(right, wide)}", kind)

    def division(self, kind, left, right):
        if self.chance(0.5):
            divisor = self.pick(2, 3, 7, 10, 64, 100, self.random.randrange(2, 1 << kind.bits - 1))
            right = f"({kind})(({kind.scalar}){divisor}UL)"
        else:
            right = f"(({right} | ({kind})1) & ~({kind})2)"  # neither 0 nor -1
        return f"({kind})({left} {self.pick('/', '%')} {right})"

    def floating(self, kind, left, right):
        real = self.pick("float", "double") + (str(kind.count) if kind.count > 1 else "")
        a, b = (f"convert_{real}(({kind})({text} & ({kind})63))" for text in (left, right))
        text = self.pick(f"{a} * {b} - {a}", f"fmin({a}, -{b})", f"fabs({a} - {b})",
                         f"fma({a}, {b}, {a})", f"floor({a} * ({real})0.25f) + {b}",
                         f"clamp({a}, ({real})3, ({real})40)", f"rint({a} * ({real})0.5f)")
        return f"convert_{kind}_sat({text})"

    def promoted(self, depth):
        """Arithmetic in int on narrow values, too small to overflow."""
        if depth == 0:
            narrow = Type(self.pick("char", "char", "short"), self.chance(0.5))
            return f"(int)({narrow})({self.leaf(narrow)})"
        left, right = self.promoted(depth - 1), self.promoted(self.random.randrange(depth))
        small = self.random.randint(-9, 9)
        return self.pick(f"({left} {self.pick('+', '-', '&', '|', '^')} {right})",
                         f"({left} * {small} + {right})", f"({left} >> {abs(small)})",
                         f"({left} & {self.pick(15, 127, 1023)})", f"(~{left} & {right})",
                         f"{self.pick('min', 'max')}({left}, {right})",
                         f"(int)min((uint){left}, (uint){right})",
                         f"({self.pick('', '(uint)')}{left} < {right} ? {small} : {right})")

    def packed(self, part):
        """A dword of bytes or words, some of them missing."""
        narrow = Type(self.pick("char", "short"), False)
        return " | ".join(f"(uint){part(narrow)} << {place}" for place in range(0, 32, narrow.bits)
                          if not place or self.chance(0.8))

    def read_input(self, kind):
        elements = INPUT_WORDS * 32 // kind.bits
        pointer = f"((global const {kind.scalar} *)in)"
        where = self.pick(self.index(elements - 64), "id", "scalar % 64", "2 * lid")
        if kind.count == 1:
            return f"{pointer}[{where} + {self.random.randrange(4)}]"
        return f"vload{kind.count}(0, {pointer} + {where})"

    def expression(self, kind, depth=3):
        if depth == 0 or self.chance(0.15):
            return self.leaf(kind)

        def sub(other=kind):
            return f"({other})({self.expression(other, depth - 1)})"

        def shifted():
            operator = self.pick("<<", ">>")
            subject = kind.unsigned if operator == "<<" else kind
            count = self.pick(sub(subject), f"({subject}){self.random.randrange(kind.bits)}")
            mask = f"({subject}){kind.bits - 1}"
            return convert(f"{sub(subject)} {operator} ({count} & {mask})", kind)

        def compared():
            other = self.type(kind.count)
            left = sub(other)
            return convert(f"{left} {self.pick('<', '<=', '==', '!=', '>')} {sub(other)}", kind)

        def reinterpreted():
            size = kind.bits * kind.count
            options = [Type(base, False, size // bits) for base, bits in BITS.items()
                       if size % bits == 0 and size // bits in (1, 2, 4, 8, 16)]
            return f"as_{kind}({sub(self.pick(*options))})" if options else sub()

        def converted():
            other = self.type()
            return self.adapt(sub(other), other, kind)

        def called():
            if not self.functions or depth < 2:
                return sub()
            name, result, parameters = self.pick(*self.functions)
            return self.adapt(f"{name}({', '.join(sub(p) for p in parameters)})", result, kind)

        binary = ("min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "rotate", "mul_hi")
        forms = [
            (8, lambda: self.wrapping(kind, self.pick("+", "+", "-", "*"), sub(), sub())),
            (4, lambda: f"({sub()} {self.pick('&', '|', '^', '^')} {sub()})"),
            (3, shifted), (1, compared), (1, reinterpreted), (3, converted), (1, called),
            (1, lambda: self.division(kind, sub(), sub())),
            (2, lambda: f"{self.pick(*binary)}({sub()}, {sub()})"),
            (1, lambda: convert(f"{self.pick('clz', 'popcount', '~')}({sub()})", kind)),
            (2, lambda: f"({self.condition(depth - 1)} ? {sub()} : {sub()})"),
            (1, lambda: f"{self.pick('select', 'bitselect')}({sub()}, {sub()}, {sub()})"),
            (2, lambda: self.adapt(f"(uint){self.promoted(depth)}", UINT, kind)),
            (1, lambda: self.adapt(f"({self.packed(sub)})", UINT, kind)),
            (1, lambda: self.floating(kind, sub(), sub())),
            (2, lambda: self.read_input(kind) if self.in_kernel else sub()),
            (1, lambda: self.adapt(f"table{self.seed}[{self.index(16)}]", UINT, kind)),
        ]
        return self.random.choices([f for _, f in forms], [weight for weight, _ in forms])[0]()

    def condition(self, depth=2):
        if self.in_kernel and self.chance(0.2):
            return f"({self.pick('scalar', 'get_group_id(0)', 'id')} & {self.pick(1, 2, 4, 16)})"
        if depth and self.chance(0.25):
            return f"({self.condition(depth - 1)} {self.pick('&&', '||')} {self.condition(0)})"
        kind = self.type(1)
        left, right = (f"({kind})({self.expression(kind, min(depth, 1))})" for _ in range(2))
        return self.pick(f"({left} {self.pick('<', '>=', '!=')} {right})", f"({left} & 4)")

    def declare(self, initial):
        kind, name = self.type(), self.name("v")
        text = f"{kind} {name} = {initial(kind)};"
        self.places.append((lambda: name, kind))
        if kind.count > 1:
            self.places.append((lambda: f"{name}.s{self.random.randrange(kind.count):x}",
                                kind.scalar))
        return text

    def array_place(self, name, size):
        """Indices name only plain variables, so that no lvalue nests without end."""
        keys = [text for text in (place() for place, kind in self.places if kind.count == 1)
                if "[" not in text]
        fixed = self.chance(0.3) or not keys
        return lambda: (f"{name}[{self.random.randrange(size)}]" if fixed or self.chance(0.5)
                        else f"{name}[(uint){self.pick(*keys)} % {size}u]")

    def loop(self, depth, uniform):
        counter = self.name("i")
        bound = self.pick("3", "scalar % 5" if self.in_kernel else "2",
                          *([] if uniform else [f"(uint){self.leaf(UINT)} % 4"] * 2))
        # A work-item that left a loop early would miss the barriers in it.
        outer, self.loops = self.loops, not uniform
        body = self.block(depth - 1, uniform)
        self.loops = outer
        place, kind = self.pick(*self.places)
        step = f"{place()} ^= {self.adapt(counter, UINT, kind)};"
        return [f"for (uint {counter} = 0, n = {bound}; {counter} < n; {counter}++) {{", step,
                *body, "}"]

    def jump_into_loop(self, depth):
        """With JUMPS defined as 0 the same happens without a goto, which PoCL cannot take."""
        counter, label, skip = self.name("i"), self.name("label"), self.name("skip")
        return [f"{{ uint {counter} = 0; bool {skip} = {self.condition()};",
                "#if JUMPS", f"if ({skip}) goto {label};", "#endif",
                f"while ((!JUMPS && {skip}) || {counter}++ < 2) {{",
                f"if (JUMPS || !{skip}) {self.assignment()}", f"{label}: {skip} = false;",
                *self.block(depth - 1, False), "} }"]

    def assignment(self):
        place, kind = self.pick(*self.places)
        return f"{place()} = {self.expression(kind)};"

    def exchange(self):
        place, kind = self.pick(*self.places)
        other = f"(uint)({self.expression(UINT, 1)}) % {GROUP_SIZE}"
        return [f"shared[lid] = {self.expression(UINT, 2)};", "barrier(CLK_LOCAL_MEM_FENCE);",
                f"{place()} = {self.adapt(f'shared[{other}]', UINT, kind)};",
                "barrier(CLK_LOCAL_MEM_FENCE);"]

    def store(self):
        kind = self.type()
        elements = (OUTPUT_WORDS - 1) * 32 // kind.bits
        if kind.count > elements:
            kind = kind.scalar
        pointer = f"(global {kind.scalar} *)mine + {self.index(elements - kind.count + 1)}"
        value = f"({kind})({self.expression(kind, 2)})"
        return f"*({pointer}) = {value};" if kind.count == 1 else \
            f"vstore{kind.count}({value}, 0, {pointer});"

    def statement(self, depth, uniform):
        """`uniform`: every work-item of the group gets here, so a barrier is allowed."""
        choice = self.random.random()
        if depth and choice < 0.17:
            other = ["} else {", *self.block(depth - 1, False)] if self.chance(0.5) else []
            return [f"if ({self.condition()}) {{", *self.block(depth - 1, False), *other, "}"]
        if depth and choice < 0.29:
            return self.loop(depth, uniform and self.chance(0.4))
        if depth and choice < 0.32:
            cases = [line for case in self.random.sample(range(8), self.random.randint(1, 4))
                     for line in (f"case {case}:;", *self.block(depth - 1, False),
                                  self.pick("break;", "break;", ""))]
            return [f"switch ((uint)({self.expression(UINT, 1)}) & 7) {{", *cases, "}"]
        if depth and choice < 0.335:
            return self.jump_into_loop(depth)
        if self.loops and choice < 0.42:
            return [f"if ({self.condition()}) {self.pick('break', 'continue')};"]
        if not self.in_kernel:
            return [self.assignment()]
        if uniform and choice < 0.46:
            return self.exchange()
        if choice < 0.55:
            return [self.store()]
        if choice < 0.57:
            return [f"atomic_add(total + {self.index(4)}, {self.expression(UINT, 1)});"]
        if choice < 0.60:
            return [f"records[{self.index(2)}] = records[{self.index(2)}];"]
        return [self.assignment()]

    def block(self, depth, uniform, length=None):
        return [line for _ in range(length or self.random.randint(1, 3))
                for line in self.statement(depth, uniform)]

    def function(self):
        name, result = self.name(f"f{self.seed}_"), self.type()
        parameters = [self.type() for _ in range(self.random.randint(1, 3))]
        self.places = [(lambda i=i: f"p{i}", kind) for i, kind in enumerate(parameters)]
        lines = [f"{result} {name}({', '.join(f'{p} p{i}' for i, p in enumerate(parameters))}) {{",
                 *self.block(1, False), f"if ({self.condition()}) return {self.leaf(result)};",
                 f"return {self.expression(result, 2)};", "}"]
        self.functions = [(name, result, parameters)] if self.chance(0.5) else self.functions
        return lines

    @staticmethod
    def digest(text, kind):
        parts = [text] if kind.count == 1 else [f"{text}.s{i:x}" for i in range(kind.count)]
        return [f"hash = hash * 31 + (uint){part}" +
                (f" + (uint)({part} >> 32);" if kind.bits == 64 else ";") for part in parts]

    def kernel(self, fields):
        self.in_kernel, self.places = True, [(lambda: "seed", UINT)]
        lines = ["uint id = get_global_id(0), lid = get_local_id(0), seed = in[id], hash = 0;",
                 f"global uint *mine = out + id * {OUTPUT_WORDS};",
                 f"local uint shared[{GROUP_SIZE}];",
                 f"struct record{self.seed} records[2] = {{0}};"]
        count = self.pick(2, 4, 8, 8, 16, 60)  # the last does not fit the registers
        lines += [self.declare(lambda kind: self.pick(self.read_input, self.read_input,
                                                      self.leaf)(kind)) for _ in range(count)]
        results = [(text, kind) for text, kind in ((place(), kind) for place, kind in self.places)
                   if "." not in text]
        record = self.array_place("records", 2)
        for i, kind in enumerate(fields):
            self.places.append((lambda i=i: f"{record()}.m{i}", kind))
            results += [(f"records[{j}].m{i}", kind) for j in range(2)]
        for _ in range(self.random.randint(0, 2)):
            kind, name, size = self.type(), self.name("a"), self.pick(2, 3, 5, 8)
            lines.append(f"{kind} {name}[{size}] = {{{self.leaf(kind)}, {self.leaf(kind)}}};")
            self.places.append((self.array_place(name, size), kind))
            results += [(f"{name}[{i}]", kind) for i in range(size)]
        lines += self.block(3, True, self.random.randint(3, 10))
        lines += [line for text, kind in results for line in self.digest(text, kind)]
        return [f"ATTRIBUTES kernel void test{self.seed}(global uint *out, global const uint *in, "
                "global uint *total, uint scalar) {", *lines,
                f"mine[{OUTPUT_WORDS - 1}] = hash;", "}"]

    def program(self):
        fields = [self.type() for _ in range(self.random.randint(1, 4))]
        table = ", ".join(f"{self.random.getrandbits(32)}u" for _ in range(16))
        members = " ".join(f"{kind} m{i};" for i, kind in enumerate(fields))
        lines = [f"constant uint table{self.seed}[16] = {{{table}}};",
                 f"struct record{self.seed} {{ {members} }};", *self.function(), *self.function(),
                 *self.kernel(fields)]
        return "\n".join(lines) + "\n"


def generate(seed):
    return Generator(seed).program()


if __name__ == "__main__":
    print(generate(int(sys.argv[1])), end="")
