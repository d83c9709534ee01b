"""Random loops of circuits, written as IR: unpeeling and batching must not change their results.

A loop may be nested, peeled, strided or empty, and its rows may or may not depend on each other.
"""

import random

import numpy as np
import pytest
from harness import opt, run_profiled, seeds

SIZE = 8
ROW, PROBS = "tensor<2xf64>", "tensor<4xf64>"
CUBE = f"tensor<{SIZE}x{SIZE}x{SIZE}xf64>"
CARRIED = f"{CUBE}, {CUBE}, f64"
CIRCUIT = f"""
func.func private @circuit(%x: {ROW}, %w: tensor<f64>) -> ({PROBS}, tensor<f64>)
    attributes {{qv.circuit}} {{
  %a = "qv.element"(%x) {{index = 0}} : ({ROW}) -> f64
  %b = "qv.element"(%x) {{index = 1}} : ({ROW}) -> f64
  %c = "qv.element"(%w) {{index = 0}} : (tensor<f64>) -> f64
  "qv.qubits"() {{name = "q", size = 2}} : () -> ()
  "qv.rx"(%a) {{targets = array<i32: 0>}} : (f64) -> ()
  "qv.ry"(%b) {{targets = array<i32: 1>}} : (f64) -> ()
  "qv.rx"(%c) {{targets = array<i32: 1>}} : (f64) -> ()
  %probs = "qv.probs"() : () -> {PROBS}
  "qv.term"(%c) {{qubits = array<i32: 0>, paulis = "Z"}} : (f64) -> ()
  %z = "qv.expval"() : () -> tensor<f64>
  return %probs, %z : {PROBS}, tensor<f64>
}}
"""


class Writer:
    """Counters stay from 0 to 3, so that each index below is within the cubes."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def index(self, counter):
        operation = self.random.choice(
            [None] * 5 + ["addi {}, %c1", "muli {}, %c2", "subi %c4, {}", "divui {}, %c2"]
        )
        return self.emit(f"arith.{operation.format(counter)} : index") if operation else counter

    def place(self, counters):
        """The axis that a slice runs along, and its offsets along the other two."""
        chosen = [c for c in counters if self.random.random() < 0.9]
        offsets = [self.index(c) for c in chosen] + ["%c1", "%c3"]
        return self.random.randrange(3), self.random.sample(offsets[:2], 2)

    def window(self, place, size):
        axis, offsets = place
        stride = self.random.choice([1, 1, 2])
        lists = [list(offsets), [1, 1], [1, 1]]
        for entries, entry in zip(lists, [self.random.randrange(2), size, stride], strict=True):
            entries.insert(axis, entry)
        return " ".join("[" + ", ".join(map(str, entries)) + "]" for entries in lists)

    def read(self, cube, place, size):
        window = self.window(place, size)
        return self.emit(f"tensor.extract_slice {cube}{window} : {CUBE} to tensor<{size}xf64>")

    def call(self, counters, carried, own, rows, numbers):
        """Adds to `rows` and `numbers` what later calls of the step may take."""
        cube = self.random.choice(["%x"] * 4 + carried[:2])
        place = own if self.random.random() < 0.6 else self.place(counters)
        row = self.random.choice([self.read(cube, place, 2), *rows])
        if self.random.random() < 0.3:
            row = self.emit(f"math.sin {row} : {ROW}")
            rows.append(row)
        number = self.emit(f"tensor.extract {row}[%c1] : {ROW}")
        number = self.random.choice([number, number, "%half", *numbers])
        if self.random.random() < 0.05:
            number = carried[2]
        boxed = self.emit(f"tensor.from_elements {number} : tensor<f64>")
        name = f"%v{len(self.lines)}"
        self.lines.append(
            f"{name}:2 = func.call @circuit({row}, {boxed})"
            f" : ({ROW}, tensor<f64>) -> ({PROBS}, tensor<f64>)"
        )
        rows.append(self.emit(f"tensor.extract_slice {name}#0[1] [2] [1] : {PROBS} to {ROW}"))
        numbers.append(self.emit(f"tensor.extract {name}#1[] : tensor<f64>"))
        return f"{name}#0", numbers[-1]

    def step(self, counters, carried):
        carried, own, rows, numbers = list(carried), self.place(counters), [], []
        for _ in range(self.random.choice([1, 1, 2, 3])):
            probs, number = self.call(counters, carried, own, rows, numbers)
            place = own if self.random.random() < 0.8 else self.place(counters)
            k = self.random.randrange(2)
            if self.random.random() < 0.2:
                probs = self.emit(
                    f"arith.addf {probs}, {self.read(carried[k], place, 4)} : {PROBS}"
                )
            window = self.window(place, 4)
            carried[k] = self.emit(
                f"tensor.insert_slice {probs} into {carried[k]}{window} : {PROBS} into {CUBE}"
            )
            if self.random.random() < 0.5:
                at, k = list(place[1]), self.random.randrange(2)
                at.insert(place[0], "%c2")
                carried[k] = self.emit(
                    f"tensor.insert {number} into {carried[k]}[{', '.join(at)}] : {CUBE}"
                )
            if self.random.random() < 0.3:
                halved = self.emit(f"arith.mulf {carried[2]}, %half : f64")
                carried[2] = self.emit(f"arith.addf {halved}, {number} : f64")
        return carried

    def loop(self, counters, carried, depth):
        start, stride = self.random.choice([0, 0, 1, 2]), self.random.choice([1, 1, 1, 2])
        end = self.random.choice(["%c4", "%c4", "%c4", "%c3", "%c1", "%three", "%zero"])
        seed, after = self.random.random(), self.random.random()

        def body(counter, values):
            self.random.seed(seed)
            inner = [*counters, counter]
            return self.loop(inner, values, depth - 1) if depth > 1 else self.step(inner, values)

        if start and self.random.random() < 0.7:
            # This is the step before the loop's first, unless the stride says otherwise.
            carried = body(f"%c{start - 1}", carried)
        name = f"%v{len(self.lines)}"
        inside = [f"{name}_{k}" for k in range(3)]
        pairs = ", ".join(f"{a} = {b}" for a, b in zip(inside, carried, strict=True))
        self.lines.append(
            f"{name}:3 = scf.for {name}_i = %c{start} to {end} step %c{stride}"
            f" iter_args({pairs}) -> ({CARRIED}) {{"
        )
        self.lines.append(f"scf.yield {', '.join(body(name + '_i', inside))} : {CARRIED} }}")
        self.random.seed(after)
        return [f"{name}#{k}" for k in range(3)]


def program(seed, count):
    writer = Writer(seed)
    writer.lines += [f"%c{i} = arith.constant {i} : index" for i in range(5)]
    writer.lines += [
        "%half = arith.constant 0.5 : f64",
        "%n = tensor.extract %count[] : tensor<i64>",
        "%three = arith.index_cast %n : i64 to index",
        "%zero = arith.subi %three, %c3 : index",
    ]
    results = []
    for _ in range(count):
        blank = writer.emit(f"tensor.empty() : {CUBE}")
        filled = writer.emit(f"linalg.fill ins(%half : f64) outs({blank} : {CUBE}) -> {CUBE}")
        *cubes, total = writer.loop([], ["%x", filled, "%half"], writer.random.choice([1, 1, 2]))
        results += [*cubes, writer.emit(f"tensor.from_elements {total} : tensor<f64>")]
    types = ", ".join([CUBE, CUBE, "tensor<f64>"] * count)
    head = f"func.func @main(%x: {CUBE}, %count: tensor<i64>) -> ({types}) {{"
    return "\n".join([CIRCUIT, head, *writer.lines, f"return {', '.join(results)} : {types} }}"])


@pytest.mark.parametrize("seed", seeds(2))
def test_batches_give_what_the_loops_gave(seed):
    text = program(seed, 10)
    if seed % 2:
        # This folds the peeled steps' constants, and removes the unused reads of their results.
        text = opt(text, "--from=mlir", "--canonicalize", "--cse")
    args = np.random.default_rng(seed).uniform(-2, 2, (SIZE,) * 3), np.int64(3)
    before = run_profiled(text, *args, flags=["--passes", "qv-bufferize"])
    after = run_profiled(text, *args)
    for batched, looped in zip(after.results, before.results, strict=True):
        np.testing.assert_allclose(batched, looped, atol=1e-12)
    assert after.profile["runs"] < before.profile["runs"]
