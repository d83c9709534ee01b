"""Random functions of slices, loops, branches and calls, each as MLIR and as NumPy.

A program is a list of statements over an environment of named values. On tensors each statement
makes a new array. On memrefs the arrays alias and are written, just as the buffers are.
"""

import itertools

import numpy as np

ROWS = 4


class Function:
    """What both sorts share: names, indices and control flow."""

    names = itertools.count()
    max_results = 3

    def __init__(self, rng, columns, dynamic):
        self.rng, self.dynamic = rng, dynamic
        self.shapes = {"matrix": (ROWS, columns), "row": (columns,), "column": (ROWS,)}
        self.name = f"f{next(self.names)}"
        self.lines, self.steps = [], []
        self.scope = {"matrix": ["%m"], "row": ["%r"], "column": ["%c"], "index": ["%i", "%j"]}
        self.depth = 0
        self.callees = []

    def type(self, kind):
        extents = "".join("?x" if self.dynamic else f"{n}x" for n in self.shapes[kind])
        return f"{self.container}<{extents}i64>"

    def types(self, kinds):
        return ", ".join(map(self.type, kinds))

    def sizes(self, kind):
        names = {"matrix": "%rows, %columns", "row": "%columns", "column": "%rows"}
        return names[kind] if self.dynamic else ""

    def fresh(self):
        return f"%v{next(self.names)}"

    def pick(self, kind):
        """Recent values are likelier, which makes chains."""
        values = self.scope[kind]
        return values[-1] if self.rng.random() < 0.6 else self.rng.choice(values)

    def kind(self):
        return self.rng.choice(["matrix", "matrix", "row", "column"])

    def define(self, kind, text, compute):
        name = self.fresh()
        self.lines.append(f"{name} = {text}")
        self.steps.append(lambda env: env.update({name: compute(env)}))
        if kind:
            self.scope[kind].append(name)
        return name

    def do(self, text, action):
        self.lines.append(text)
        self.steps.append(action)

    def number(self, value, type_name="i64"):
        return self.define(None, f"arith.constant {value} : {type_name}", lambda env: value)

    def index(self):
        if self.rng.random() < 0.25:
            return self.number(self.rng.randrange(ROWS), "index")
        return self.pick("index")

    def condition(self):
        a, b = self.index(), self.index()
        return self.define(None, f"arith.cmpi ule, {a}, {b} : index", lambda env: env[a] <= env[b])

    def window(self, kind, at):
        """A row or a column of a matrix, as MLIR's lists and as a NumPy key."""
        rows, columns = ("%rows", "%columns") if self.dynamic else self.shapes["matrix"]
        if kind == "row":
            return f"[{at}, 0] [1, {columns}] [1, 1]", lambda env: np.s_[env[at], :]
        return f"[0, {at}] [{rows}, 1] [1, 1]", lambda env: np.s_[:, env[at]]

    def statements(self, count):
        for _ in range(count):
            nested = [self.for_loop, self.for_loop, self.while_loop, self.branch, self.switch]
            self.rng.choice(self.simple() + (nested if self.depth < 2 else []))()

    def block(self, bound, kinds, fill=None):
        """Returns a function that runs the block, and gives what it yields."""
        outer_steps, outer_scope = self.steps, self.scope
        self.steps, self.scope = [], {kind: list(values) for kind, values in self.scope.items()}
        for name, kind in bound:
            self.scope[kind].append(name)
        self.depth += 1
        yielded = fill() if fill else self.statements(self.rng.randrange(4))
        yielded = yielded or [self.pick(kind) for kind in kinds]
        self.depth -= 1
        steps, self.steps, self.scope = self.steps, outer_steps, outer_scope

        def run(env, *arguments):
            env.update(zip((name for name, _ in bound), arguments, strict=True))
            for step in steps:
                step(env)
            return [env[name] for name in yielded]

        return run, ", ".join(yielded)

    def results(self, names, kinds, compute):
        self.steps.append(lambda env: env.update(zip(names, compute(env), strict=True)))
        for name, kind in zip(names, kinds, strict=True):
            self.scope[kind].append(name)

    def carried(self):
        kinds = [self.kind() for _ in range(self.rng.choice([1, 1, 2, 3]))]
        return kinds, [self.fresh() for _ in kinds], [self.fresh() for _ in kinds]

    def for_loop(self, kinds=None, starts=None, fill=None):
        kinds = kinds or self.carried()[0]
        inner, outer = [self.fresh() for _ in kinds], [self.fresh() for _ in kinds]
        starts = starts or [self.pick(kind) for kind in kinds]
        low = self.number(self.rng.choice([0, 0, 0, 1]), "index")
        high = self.rng.choice(["%rows", "%rows", "%rows", self.index()])
        stride, counter = self.number(self.rng.choice([1, 1, 1, 2]), "index"), self.fresh()
        pairs = ", ".join(map("{} = {}".format, inner, starts))
        self.lines.append(
            f"{', '.join(outer)} = scf.for {counter} = {low} to {high} step {stride} "
            f"iter_args({pairs}) -> ({self.types(kinds)}) {{"
        )
        bound = [(counter, "index"), *zip(inner, kinds, strict=True)]
        body, yielded = self.block(bound, kinds, fill and (lambda: fill(counter, *inner)))
        self.lines.append(f"scf.yield {yielded} : {self.types(kinds)} }}")

        def compute(env):
            values = [env[name] for name in starts]
            for i in range(env[low], env[high], env[stride]):
                values = body(env, i, *values)
            return values

        self.results(outer, kinds, compute)

    def while_loop(self):
        kinds, before, outer = self.carried()
        after, starts = [self.fresh() for _ in kinds], [self.pick(kind) for kind in kinds]
        end, i, j, test = self.index(), self.fresh(), self.fresh(), self.fresh()
        types, pairs = (
            "index, " + self.types(kinds),
            ", ".join(map("{} = {}".format, before, starts)),
        )
        self.lines.append(
            f"{test}_n, {', '.join(outer)} = scf.while ({i} = %zero, {pairs}) "
            f": ({types}) -> ({types}) {{"
        )
        passes_on = self.rng.choice([None, lambda: before])
        head, passed = self.block(list(zip(before, kinds, strict=True)), kinds, passes_on)
        arguments = ", ".join(f"{a}: {self.type(k)}" for a, k in zip(after, kinds, strict=True))
        self.lines += [
            f"{test} = arith.cmpi ult, {i}, {end} : index",
            f"scf.condition({test}) {i}, {passed} : {types} }} do {{",
            f"^body({j}: index, {arguments}):",
        ]
        body, yielded = self.block([(j, "index"), *zip(after, kinds, strict=True)], kinds)
        self.lines += [
            f"{j}_next = arith.addi {j}, %one : index",
            f"scf.yield {j}_next, {yielded} : {types} }}",
        ]

        def compute(env):
            values = head(env, *(env[name] for name in starts))
            for step in range(env[end]):
                values = head(env, *body(env, step, *values))
            return values

        self.results(outer, kinds, compute)

    def switch(self):
        (kinds, _, outer), at, cases = self.carried(), self.index(), []
        self.lines.append(f"{', '.join(outer)} = scf.index_switch {at} -> {self.types(kinds)}")
        for label in ["case 0", "case 1", "default"]:
            self.lines.append(label + " {")
            case, yielded = self.block([], kinds)
            self.lines.append(f"scf.yield {yielded} : {self.types(kinds)} }}")
            cases.append(case)
        self.results(outer, kinds, lambda env: cases[min(env[at], 2)](env))

    def branch(self):
        kinds, _, outer = self.carried()
        test, types = self.condition(), self.types(kinds)
        self.lines.append(f"{', '.join(outer)} = scf.if {test} -> ({types}) {{")
        then, yielded = self.block([], kinds)
        self.lines.append(f"scf.yield {yielded} : {types} }} else {{")
        otherwise, yielded = self.block([], kinds)
        self.lines.append(f"scf.yield {yielded} : {types} }}")
        self.results(outer, kinds, lambda env: (then if env[test] else otherwise)(env))

    def build(self, count, visibility):
        self.statements(count)
        self.kinds = self.carried()[0][: self.max_results]
        self.returned = [self.result(kind) for kind in self.kinds]
        self.signature = f"({self.types(self.shapes)}, index, index) -> ({self.types(self.kinds)})"
        arguments = ", ".join(f"%{kind[0]}: {self.type(kind)}" for kind in self.shapes)
        extents = zip(["%rows", "%columns"], self.shapes["matrix"], ["%zero", "%one"], strict=True)
        self.text = "\n".join(
            [
                *(callee.text for callee in self.callees),
                f"func.func {visibility} @{self.name}({arguments}, %i: index, %j: index)"
                f" -> ({self.types(self.kinds)}) {{",
                "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index",
                *(
                    f"{name} = {self.container}.dim %m, {axis} : {self.type('matrix')}"
                    if self.dynamic
                    else f"{name} = arith.constant {extent} : index"
                    for name, extent, axis in extents
                ),
                *self.lines,
                f"return {', '.join(self.returned)} : {self.types(self.kinds)}\n}}",
            ]
        )
        return self

    def __call__(self, *arguments):
        env = dict(zip(["%m", "%r", "%c", "%i", "%j"], arguments, strict=True))
        env["%rows"] = ROWS
        for step in self.steps:
            step(env)
        return [env[name] for name in self.returned]


def changed(array, key, value):
    array = array.copy()
    array[key] = value
    return array


class TensorFunction(Function):
    container = "tensor"
    result = Function.pick

    def simple(self):
        choices = [self.splat, self.arithmetic, self.arithmetic, self.extract, self.insert]
        choices += [self.insert, self.update, self.move_element, self.reverse, self.shift]
        return [*choices, self.select, self.reshaped, self.call, self.vmap]

    def splat(self, kind=None):
        kind, value = kind or self.kind(), self.rng.randrange(3)
        text = f"arith.constant dense<{value}> : {self.type(kind)}"
        if self.dynamic:
            text = f"tensor.splat {self.number(value)}[{self.sizes(kind)}] : {self.type(kind)}"
        return self.define(kind, text, lambda env: np.full(self.shapes[kind], value))

    def arithmetic(self, kind=None, a=None):
        kind = kind or self.kind()
        a, b = a or self.pick(kind), self.rng.choice(self.scope[kind])
        op, function = self.rng.choice([("addi", np.add), ("subi", np.subtract)])
        text = f"arith.{op} {a}, {b} : {self.type(kind)}"
        return self.define(kind, text, lambda env: function(env[a], env[b]))

    def extract(self, kind=None, matrix=None, at=None):
        kind, matrix = kind or self.rng.choice(["row", "column"]), matrix or self.pick("matrix")
        lists, key = self.window(kind, at or self.index())
        text = f"tensor.extract_slice {matrix}{lists} : {self.type('matrix')} to {self.type(kind)}"
        return self.define(kind, text, lambda env: env[matrix][key(env)])

    def insert(self, kind=None, matrix=None, at=None):
        kind, matrix = kind or self.rng.choice(["row", "column"]), matrix or self.pick("matrix")
        part, (lists, key) = self.pick(kind), self.window(kind, at or self.index())
        return self.define(
            "matrix",
            f"tensor.insert_slice {part} into {matrix}{lists} : "
            f"{self.type(kind)} into {self.type('matrix')}",
            lambda env: changed(env[matrix], key(env), env[part]),
        )

    def update(self):
        kind, matrix, at = self.rng.choice(["row", "column"]), self.pick("matrix"), self.index()
        self.arithmetic(kind, self.extract(kind, matrix, at))
        self.insert(kind, matrix, at)

    def vmap(self):
        def fill(counter, matrix):
            self.statements(self.rng.randrange(3))
            return [self.insert(self.rng.choice(["row", "row", "column"]), matrix, counter)]

        if self.depth < 2:
            self.for_loop(["matrix"], [self.splat("matrix")], fill)

    def move_element(self):
        matrix, column, i, j = self.pick("matrix"), self.pick("column"), self.index(), self.index()
        text = f"tensor.extract {matrix}[{i}, {j}] : {self.type('matrix')}"
        element = self.define(None, text, lambda env: env[matrix][env[i], env[j]])
        text = f"tensor.insert {element} into {column}[{i}] : {self.type('column')}"
        self.define("column", text, lambda env: changed(env[column], env[i], env[element]))

    def reverse(self):
        """Reads its operand inside the body, and not element by element."""
        column, vector = self.pick("column"), self.type("column")
        text = f"""tensor.generate {self.sizes("column")} {{ ^body(%k: index):
            %last = arith.subi %rows, %one : index
            %from = arith.subi %last, %k : index
            %element = tensor.extract {column}[%from] : {vector}
            tensor.yield %element : i64 }} : {vector}"""
        self.define("column", text, lambda env: env[column][::-1])

    def shift(self):
        """Its two windows may overlap."""
        a, b, vector = self.pick("row"), self.pick("row"), self.type("row")
        start, stride = self.rng.randrange(2), self.rng.choice([1, 2])
        text = f"tensor.extract_slice {a}[{start}] [2] [{stride}] : {vector} to tensor<2xi64>"
        part = self.define(None, text, lambda env: env[a][start::stride][:2])
        text = f"tensor.insert_slice {part} into {b}[1] [2] [1] : tensor<2xi64> into {vector}"
        self.define("row", text, lambda env: changed(env[b], np.s_[1:3], env[part]))

    def select(self):
        kind = self.kind()
        test, a, b = self.condition(), self.pick(kind), self.rng.choice(self.scope[kind])
        text = f"arith.select {test}, {a}, {b} : {self.type(kind)}"
        self.define(kind, text, lambda env: env[a if env[test] else b])

    def reshaped(self):
        if self.dynamic:
            return
        kind = self.rng.choice(["row", "column"])
        a, vector, half = self.pick(kind), self.type(kind), self.shapes[kind][0] // 2
        folded = f"tensor<2x{half}xi64>"
        text = f"tensor.expand_shape {a} [[0, 1]] output_shape [2, {half}] : {vector} into {folded}"
        b = self.define(None, text, lambda env: env[a])
        c = self.define(None, f"arith.addi {b}, {b} : {folded}", lambda env: 2 * env[b])
        text = f"tensor.collapse_shape {c} [[0, 1]] : {folded} into {vector}"
        self.define(kind, text, lambda env: env[c])

    def call(self):
        if not self.callees or self.rng.random() < 0.5:
            callee = type(self)(self.rng, *self.shapes["row"], self.dynamic)
            callee.depth = self.depth + 1
            if callee.depth > 2:
                return
            self.callees.append(callee.build(3, self.rng.choice(["private", "private", ""])))
        callee = self.rng.choice(self.callees)
        operands = [*map(self.pick, self.shapes), self.index(), self.index()]
        names = [self.fresh() for _ in callee.kinds]
        self.lines.append(
            f"{', '.join(names)} = func.call @{callee.name}({', '.join(operands)}) : "
            + callee.signature
        )
        self.results(names, callee.kinds, lambda env: callee(*(env[name] for name in operands)))


class MemrefFunction(Function):
    """It frees nothing."""

    container = "memref"

    def simple(self):
        choices = [self.clone, self.clone, self.fill, self.copy, self.copy_part, self.add]
        return [*choices, self.triple_copy]

    def clone(self, kind=None, source=None):
        kind = kind or self.kind()
        source = source or self.pick(kind)
        text = f"memref.alloc({self.sizes(kind)}) : {self.type(kind)}"
        buffer = self.define(kind, text, lambda env: np.empty(self.shapes[kind], np.int64))
        self.copy(kind, source, buffer)
        return buffer

    result = clone

    def copy(self, kind=None, source=None, target=None):
        kind = kind or self.kind()
        source, target = source or self.rng.choice(self.scope[kind]), target or self.pick(kind)
        text = f"memref.copy {source}, {target} : {self.type(kind)} to {self.type(kind)}"
        self.do(text, lambda env: np.copyto(env[target], env[source]))

    def fill(self):
        kind = self.kind()
        target, value = self.pick(kind), self.number(self.rng.randrange(9))
        text = f"linalg.fill ins({value} : i64) outs({target} : {self.type(kind)})"
        self.do(text, lambda env: env[target].fill(env[value]))

    def add(self):
        kind = self.kind()
        a, b, c, buffer = *(self.pick(kind) for _ in range(3)), self.type(kind)
        text = f"linalg.map {{arith.addi}} ins({a}, {b} : {buffer}, {buffer}) outs({c} : {buffer})"
        self.do(text, lambda env: np.add(env[a], env[b], out=env[c]))

    def copy_part(self, matrix=None, at=None):
        kind, matrix = self.rng.choice(["row", "column"]), matrix or self.pick("matrix")
        part, (lists, key) = self.pick(kind), self.window(kind, at or self.index())
        stride = 1 if kind == "row" else "?" if self.dynamic else self.shapes["row"][0]
        strided = f"{self.type(kind)[:-1]}, strided<[{stride}], offset: ?>>"
        text = f"memref.subview {matrix}{lists} : {self.type('matrix')} to {strided}"
        view = self.define(None, text, lambda env: env[matrix][key(env)])
        ends = [(part, self.type(kind)), (view, strided)][:: self.rng.choice([1, 1, -1])]
        (source, source_type), (target, target_type) = ends
        text = f"memref.copy {source}, {target} : {source_type} to {target_type}"
        self.do(text, lambda env: np.copyto(env[target], env[source]))

    def triple_copy(self):
        def fill(counter, matrix):
            working = self.clone("matrix", matrix)
            self.statements(self.rng.randrange(2))
            self.copy_part(working, counter)
            self.statements(self.rng.randrange(2))
            return [self.clone("matrix", working)]

        if self.depth < 2:
            start = self.rng.choice([self.clone, self.clone, self.pick])("matrix")
            self.for_loop(["matrix"], [start], fill)
