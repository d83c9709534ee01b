"""Seeded dynamic programs, each written both in OpenQASM and in Python.

The Python runs once for every sequence of outcomes, on a plain state vector, so it shares nothing
with the compiler's handling of conditions and jumps.

Usage: random_dynamic.py SCRATCH FIRST_SEED COUNT
"""

import contextlib
import random
import sys
from pathlib import Path

import numpy as np
from helpers import expect_close, probabilities, run_tests, write_circuit

QUBITS = 3
ROWS = [(0, 0.3), (1, -1.1), (2, 2.0)]
MOST_MEASUREMENTS = 7
PAULIS = {"x": [[0, 1], [1, 0]], "y": [[0, -1j], [1j, 0]], "z": [[1, 0], [0, -1]]}
FIXED = {**PAULIS, "h": np.array([[1, 1], [1, -1]]) / np.sqrt(2), "s": [[1, 0], [0, 1j]]}


class EndOfRunError(Exception):
    pass


class Run:
    """One sequence of outcomes: those of `script`, and then zeros. The state is not normalised."""

    def __init__(self, script, k, t):
        self.script, self.met, self.k, self.t = list(script), 0, k, t
        self.state = np.eye(2**QUBITS, dtype=complex)[0]
        self.c, self.n, self.a, self.table = [0] * 4, 1, 0.5, [1, 5, 2]

    def gate(self, name, target, angle=None, control=None):
        matrix = np.array(FIXED[name[-1]], dtype=complex)
        if angle is not None:
            matrix = np.cos(angle / 2) * np.eye(2) - 1j * np.sin(angle / 2) * matrix
        for low in range(2**QUBITS):
            if not low >> target & 1 and (control is None or low >> control & 1):
                pair = [low, low | 1 << target]
                self.state[pair] = matrix @ self.state[pair]

    def measure(self, qubit):
        if self.met == len(self.script):
            self.script.append(0)
        outcome = self.script[self.met]
        self.met += 1
        self.state[(np.arange(2**QUBITS) >> qubit & 1) != outcome] = 0
        if np.vdot(self.state, self.state).real < 1e-28:
            raise EndOfRunError
        return outcome

    def reset(self, qubit):
        if self.measure(qubit):
            self.gate("x", qubit)

    def value(self):
        return sum(bit << i for i, bit in enumerate(self.c))

    def store(self, value):
        self.c = [value >> i & 1 for i in range(4)]


def distribution(source, row):
    names = {"EndOfRunError": EndOfRunError}
    exec(source, names)
    result, script = np.zeros(16), []
    while True:
        run = Run(script, *row)
        with contextlib.suppress(EndOfRunError):
            names["main"](run)
        result[run.value()] += np.vdot(run.state, run.state).real
        script = run.script
        while script and script[-1]:
            script.pop()
        if not script:
            return result
        script[-1] = 1


def fill(pattern, *parts):
    """A pattern and each part are pairs of OpenQASM and Python."""
    return tuple(pattern[i].format(*(part[i] for part in parts)) for i in (0, 1))


def same(value):
    return str(value), str(value)


def body(statements):
    python = "\n".join([*(s[1] for s in statements), "pass"])
    return "\n".join(s[0] for s in statements), "  " + python.replace("\n", "\n  ")


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.measurements, self.turns, self.names = 0, 1, 0
        self.counters, self.in_subroutine, self.call_cost = [], False, 0

    def pick(self, rules):
        """Each rule is a pattern's two texts, and then a function for each part."""
        qasm, python, *parts = self.random.choice(rules)
        return fill((qasm, python), *(part() for part in parts))

    def below(self, limit):
        return lambda: same(self.random.randrange(limit))

    def integer(self, depth=2):
        """Never negative."""
        rules = [
            ("{}", "{}", self.below(4)),
            ("n", "r.n"),
            ("k", "r.k"),
            ("uint[4](c)", "r.value()"),
            ("int(c[{}])", "r.c[{}]", self.below(4)),
            ("uint(c[1:2])", "(r.c[1] + 2 * r.c[2])"),
            ("popcount(c)", "sum(r.c)"),
            ("uint(~c)", "(15 - r.value())"),
            *((name, name) for name in self.counters),
        ]
        if depth:
            inner = [lambda: self.integer(depth - 1)] * 2
            rules += [(f"({{}} {op} {{}})",) * 2 + (*inner,) for op in "+*&|^"]
            rules += [("uint(c >> {})", "(r.value() >> {})", inner[0])]
            rules += [("uint(rotl(c, {}))", "(17 * r.value() << {} % 4 >> 4 & 15)", inner[0])]
        return self.pick(rules)

    def condition(self, depth=2):
        rules = [
            *[("c[{}]", "r.c[{}]", self.below(4))] * 4,
            ("c == {}", "r.value() == {}", self.below(4)),
            ('c[0:1] != "01"', "r.c[:2] != [1, 0]"),
            ("t > 0", "r.t > 0"),
            *((f"{{}} {op} {{}}",) * 2 + (self.integer,) * 2 for op in ("==", "<", ">=")),
            ("table[{} % 3] > 1", "r.table[{} % 3] > 1", self.integer),
        ]
        if depth:
            inner = [lambda: self.condition(depth - 1)] * 2
            rules += [("({}) && ({})", "({}) and ({})", *inner), ("!({})", "not ({})", inner[0])]
            rules += [("({}) || ({})", "({}) or ({})", *inner)]
            rules += [("n != 0 && 6 % n == 0", "r.n != 0 and 6 % r.n == 0")]
        return self.pick(rules)

    def angle(self):
        rules = [("t", "r.t"), ("a", "r.a"), ("-t", "-r.t"), ("1.1", "1.1")]
        return self.pick([*rules, ("0.7 * {}", "0.7 * {}", lambda: self.integer(1))])

    def qubit(self):
        known = [("{}", "{}", self.below(QUBITS))] * 7
        return self.pick([*known, ("{} % 3", "{} % 3", lambda: self.integer(1))])

    def gate(self):
        first, second = self.random.sample(range(QUBITS), 2)
        cx = f"cx q[{first}], q[{second}];", f"r.gate('x', {second}, control={first})"
        return self.pick(
            [
                *((f"{g} q[{{}}];", f"r.gate('{g}', {{}})", self.qubit) for g in "hhxs"),
                *(
                    (f"r{g}({{1}}) q[{{0}}];", f"r.gate('{g}', {{}}, {{}})", self.qubit, self.angle)
                    for g in "xyyzz"
                ),
                *[cx] * 3,
                (
                    f"{cx[0]} rz(a) q[{second}]; {cx[0]}",
                    f"{cx[1]}; r.gate('z', {second}, r.a); {cx[1]}",
                ),
            ]
        )

    def assignment(self):
        return self.pick(
            [
                ("n = {};", "r.n = {} % 8", self.integer),
                ("n += 1;", "r.n = (r.n + 1) % 8"),
                ("a += {};", "r.a += {}", self.angle),
                ("c[{}] = {};", "r.c[{}] = int(bool({}))", self.below(4), self.condition),
                ("c[{} % 4] ^= 1;", "r.c[{} % 4] ^= 1", self.integer),
                ("c = bit[4]({});", "r.store({})", self.integer),
                ("table[{} % 3] = n;", "r.table[{} % 3] = r.n", self.integer),
            ]
        )

    def afford(self, count):
        if self.measurements + count * self.turns > MOST_MEASUREMENTS:
            return False
        self.measurements += count * self.turns
        return True

    def measurement(self):
        if not self.in_subroutine and self.random.random() < 0.3 and self.afford(self.call_cost):
            return self.pick(
                [
                    ("n = f();", "r.n = f(r)"),
                    (
                        "if (({}) && f() > 1) h q[0];",
                        "if ({}) and f(r) > 1: r.gate('h', 0)",
                        self.condition,
                    ),
                ]
            )
        if not self.afford(1):
            return self.gate()
        return self.pick(
            [
                *[("c[{}] = measure q[{}];", "r.c[{}] = r.measure({})", self.below(4), self.qubit)]
                * 3,
                ("reset q[{}];", "r.reset({})", self.qubit),
                ("{{ bit m = measure q[{}]; a += m; }}", "r.a += r.measure({})", self.qubit),
            ]
        )

    def jump(self):
        rules = [("end;", "raise EndOfRunError")]
        if self.counters:
            rules += [("break;", "break"), ("continue;", "continue")] * 4
        if self.in_subroutine:
            rules += [("return {};", "return {} % 8", self.integer)] * 5
        return fill(
            ("if ({}) {{\n{}\n}}", "if {}:\n{}"),
            self.condition(),
            body([*self.block(0, 1), self.pick(rules)]),
        )

    def loop(self, depth):
        self.names += 1
        name, turns = f"i{self.names}", self.random.randint(2, 3)
        condition = self.condition()
        self.counters.append(name)
        self.turns *= turns
        inner = body(self.block(depth - 1, 4))
        self.turns //= turns
        self.counters.pop()
        patterns = [
            ("for int {0} in [1:{1}] {{\n{2}\n}}", "for {0} in range(1, {1} + 1):\n{2}"),
            (
                "int {0} = 0; while (({3}) && {0} < {1}) {{ {0} += 1;\n{2}\n}}",
                "{0} = 0\nwhile ({3}) and {0} < {1}:\n  {0} += 1\n{2}",
            ),
        ]
        return fill(self.random.choice(patterns), same(name), same(turns), inner, condition)

    def branch(self, depth):
        def inner():
            return body(self.block(depth - 1, 3))

        test = self.condition
        return self.pick(
            [
                ("if ({}) {{\n{}\n}}", "if {}:\n{}", test, inner),
                ("if ({}) {{\n{}\n}} else {{\n{}\n}}", "if {}:\n{}\nelse:\n{}", test, inner, inner),
                (
                    "if ({}) {{\n{}\n}} else if ({}) {{\n{}\n}}",
                    "if {}:\n{}\nelif {}:\n{}",
                    *(test, inner) * 2,
                ),
                (
                    "switch ({0}) {{ case 0, 3 {{\n{1}\n}} "
                    "default {{\n{3}\n}} case 1 {{\n{2}\n}} }}",
                    "if {0} in (0, 3):\n{1}\nelif {0} == 1:\n{2}\nelse:\n{3}",
                    self.integer,
                    *[inner] * 3,
                ),
            ]
        )

    def block(self, depth, most):
        kinds = [self.gate] * 4 + [self.assignment, self.measurement] * 2
        if depth:
            kinds += [
                lambda: self.branch(depth),
                lambda: self.branch(depth),
                lambda: self.loop(depth),
            ]
        if most > 1 and (self.counters or self.in_subroutine or self.random.random() < 0.3):
            kinds += [self.jump] * 2
        statements = []
        for _ in range(self.random.randint((most + 1) // 2, most)):
            # A repeat gives the simplifier something to cancel or merge.
            gates = [s for s in statements if s[1].startswith("r.gate")]
            repeats = gates and self.random.random() < 0.2
            statements.append(self.random.choice(gates) if repeats else self.random.choice(kinds)())
        return statements

    def program(self):
        self.in_subroutine, self.measurements = True, MOST_MEASUREMENTS - 2
        subroutine = body([*self.block(2, 3), ("return n + 1;", "return (r.n + 1) % 8")])
        self.call_cost = self.measurements - (MOST_MEASUREMENTS - 2)
        self.in_subroutine, self.measurements = False, 2
        return fill(
            (
                "input uint[2] k; input float t; qubit[3] q; bit[4] c;\n"
                "c[0:2] = measure q; c[3] = c[0];\n"
                "uint[3] n = 1; float a = 0.5; array[int[8], 3] table = {{1, 5, 2}};\n"
                "def f() -> uint[3] {{\n{}\n}}\n"
                "ry(1) q; c[0:1] = measure q[0:1];\n{}\n"
                "ry(a + n) q[2]; cx q[0], q[2]; cx q[1], q[2]; c[3] = measure q[2];",
                "def f(r):\n{}\ndef main(r):\n"
                "  for q in range(3): r.gate('y', q, 1)\n"
                "  r.c[:2] = r.measure(0), r.measure(1)\n{}\n"
                "  r.gate('y', 2, r.a + r.n); r.gate('x', 2, control=0)\n"
                "  r.gate('x', 2, control=1); r.c[3] = r.measure(2)",
            ),
            subroutine,
            body(self.block(3, 10)),
        )


def test_random_programs():
    Path("rows.csv").write_text("k,t\n" + "".join(f"{k},{t}\n" for k, t in ROWS))
    first, count = map(int, sys.argv[2:])
    for seed in range(first, first + count):
        print("seed", seed, flush=True)
        qasm, python = Writer(seed).program()
        found = probabilities(write_circuit(qasm), "--params=rows.csv", "--device=cpu")
        expect_close(found, [distribution(python, row) for row in ROWS], 1e-11)


run_tests(globals())
