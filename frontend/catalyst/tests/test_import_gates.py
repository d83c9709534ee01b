"""Each gate is PennyLane's, global phase included, with adjoints and controls."""

import itertools
import json
import re

import circuits
import harness
import numpy as np
import pennylane as qml
import pytest

WIRES = 6
TABLE = (harness.ROOT / "frontend/catalyst/named_gates.c").read_text()
NAMED = [getattr(qml, name) for name in re.findall(r'^    \{"(\w+)",', TABLE, re.MULTILINE)]


def all_gates(rng):
    """Functions from three angles and a list of wires to one gate."""
    gates = [lambda x, w, g=g: g(*x[: g.num_params], wires=w[: g.num_wires]) for g in NAMED]
    gates.append(lambda x, w: qml.Identity(w[:2]))
    gates.append(lambda x, w: qml.GlobalPhase(x[0]))
    gates += [lambda x, w, k=k: qml.MultiRZ(x[0], w[:k]) for k in range(1, 5)]
    gates += [lambda x, w, k=k: qml.QFT(w[:k]) for k in (1, 3, 4)]
    gates += [lambda x, w, k=k: qml.GroverOperator(w[:k]) for k in (2, 3)]
    for word in ["I", "X", "Y", "IZ", "XX", "YIY", "ZZ", "XY", "ZX", "YZXI", "YYY"]:
        gates.append(lambda x, w, word=word: qml.PauliRot(x[0], word, w[: len(word)]))
    for k, size in [(1, 1), (3, 0), (3, 3), (3, 5), (3, 6), (3, 8), (4, 11)]:
        gates.append(lambda x, w, k=k, size=size: qml.PCPhase(x[0], size, w[:k]))
    for k in (1, 2, 3):
        matrix = circuits.random_unitary(rng, k)
        gates.append(lambda x, w, k=k, matrix=matrix: qml.QubitUnitary(matrix, w[:k]))
    return gates


class Writer:
    """Writes gates as Catalyst's IR. Catalyst would decompose some of them, or their controls."""

    def __init__(self):
        self.lines = []

    def emit(self, text, type_):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}", type_

    def constant(self, text, type_):
        return self.emit(f"arith.constant {text} : {type_}", type_)

    def qubit(self, wire):
        types = "(!quantum.reg) -> !quantum.bit"
        text = f'"quantum.extract"(%r) {{idx_attr = {wire}}} : {types}'
        return self.emit(text, "!quantum.bit")

    def parameter(self, value):
        if np.ndim(value) == 0:
            return self.constant(f"{value:.17e}", "f64")
        shape = "x".join(map(str, value.shape))
        return self.constant(f'dense<"0x{value.tobytes().hex()}">', f"tensor<{shape}xcomplex<f64>>")

    def gate(self, op, controls=(), values=(), adjoint=False):
        name, attributes = (
            {
                "GlobalPhase": "gphase",
                "MultiRZ": "multirz",
                "PauliRot": "paulirot",
                "PCPhase": "pcphase",
                "QubitUnitary": "unitary",
                "StatePrep": "set_state",
            }.get(op.name, "custom"),
            ["adjoint"] * adjoint,
        )
        parameters = list(op.data)
        if name == "custom":
            attributes.append(f'gate_name = "{op.name}"')
        elif name == "paulirot":
            attributes.append(f"pauli_product = {json.dumps([*op.hyperparameters['pauli_word']])}")
        elif name == "pcphase":
            parameters.append(op.hyperparameters["dimension"][0])
        qubits = [self.qubit(wire) for wire in [*op.wires, *controls]]
        operands = [*map(self.parameter, parameters), *qubits]
        operands += [v if isinstance(v, tuple) else self.constant(int(v), "i1") for v in values]
        names, types = (", ".join(column) for column in zip(*operands, strict=True))
        results = ", ".join(type_ for _, type_ in qubits)
        self.lines.append(
            f'"quantum.{name}"({names}) {{{", ".join(attributes)}}} : ({types}) -> ({results})'
        )


def test_each_gate_with_adjoint_and_controls():
    rng = np.random.default_rng(0)
    start = qml.StatePrep(circuits.random_state(rng, WIRES), range(WIRES))
    result = f"tensor<{2**WIRES}xcomplex<f64>>"
    writer, expected, names, states = Writer(), [], [], []
    for gate in all_gates(rng):
        first = len(writer.lines)
        writer.lines.append(
            f'%r = "quantum.alloc"() {{nqubits_attr = {WIRES}}} : () -> !quantum.reg'
        )
        writer.gate(start)
        ops = [start]
        for adjoint, control_count in itertools.product([False, True], [0, 2]):
            wires = rng.permutation(WIRES).tolist()
            op = gate(rng.uniform(-7, 7, 3), wires)
            controls, values = wires[WIRES - control_count :], [True, False][:control_count]
            writer.gate(op, controls, values, adjoint)
            order = [*controls, *op.wires] or [0]
            matrix = qml.matrix(qml.ctrl(op, controls, values) if controls else op, order)
            ops.append(qml.QubitUnitary(matrix.conj().T if adjoint else matrix, order))
        basis, _ = writer.emit('"quantum.compbasis"(%r) : (!quantum.reg) -> !quantum.obs', "")
        states.append(writer.emit(f'"quantum.state"({basis}) : (!quantum.obs) -> {result}', "")[0])
        writer.lines.append('"quantum.dealloc"(%r) : (!quantum.reg) -> ()')
        writer.lines[first:] = [re.sub(r"%r\b", f"%r{first}", x) for x in writer.lines[first:]]
        tape = qml.tape.QuantumScript(ops, [qml.state()])
        expected.append([qml.device("default.qubit", wires=WIRES).execute(tape)])
        names.append(repr(op))
    assert len(NAMED) > 40
    types = ", ".join([result] * len(states))
    body = "\n".join(writer.lines)
    text = f"func.func @main() -> ({types}) {{\n{body}\nreturn {', '.join(states)} : {types}\n}}"
    circuits.assert_results(harness.run(text), expected, names)


@pytest.mark.parametrize("stays_a_tape", [False, True])
def test_control_values_of_the_run(stays_a_tape):
    """Python takes only constants for them, but the IR takes any."""
    rng = np.random.default_rng(2)
    start = qml.StatePrep(circuits.random_state(rng, WIRES), range(WIRES))
    writer = Writer()
    values = [writer.emit(f"tensor.extract %{name}[] : tensor<i1>", "i1") for name in "ab"]
    count = writer.constant(WIRES, "i64")
    if stays_a_tape:
        count = writer.emit("tensor.extract %n[] : tensor<i64>", "i64")
    writer.lines.append(f'%r = "quantum.alloc"({count[0]}) : (i64) -> !quantum.reg')
    writer.gate(start)
    steps = []
    for i, gate in enumerate(all_gates(rng)[::3]):
        wires = rng.permutation(WIRES).tolist()
        steps.append((gate(rng.uniform(-7, 7, 3), wires), wires[-2:], i % 2))
        writer.gate(*steps[-1][:2], values, steps[-1][2])
    result = f"tensor<{2**WIRES}xcomplex<f64>>"
    body = "\n".join(writer.lines)
    text = f"""func.func @main(%a: tensor<i1>, %b: tensor<i1>, %n: tensor<i64>) -> {result} {{
        {body}
        %all = "quantum.compbasis"(%r) : (!quantum.reg) -> !quantum.obs
        %state = "quantum.state"(%all) : (!quantum.obs) -> {result}
        return %state : {result}
    }}"""
    assert ("qv.tape_run" in harness.opt(text)) == stays_a_tape
    for bits in itertools.product([False, True], repeat=2):
        state = start.data[0]
        for op, controls, adjoint in steps:
            matrix = qml.matrix(qml.ctrl(op, controls, bits), range(WIRES))
            state = (matrix.conj().T if adjoint else matrix) @ state
        np.testing.assert_allclose(harness.run(text, *bits, WIRES)[0], state, 0, 1e-10)


def lightning_gates(rng):
    """Those that Catalyst takes for Lightning, with and without program capture."""
    others = {"U1", "U2", "U3", "CH", "CCZ", "ECR", "SISWAP"}
    others |= {"DoubleExcitationPlus", "DoubleExcitationMinus", "QFT", "GroverOperator"}
    with qml.QueuingManager.stop_recording():
        named = [(gate, gate([0.1] * 3, [0, 1, 2, 3]).name) for gate in all_gates(rng)]
    return [gate for gate, name in named if name not in others and "CPhaseShift" not in name]


@pytest.mark.parametrize("capture", [False, True])
@pytest.mark.parametrize("seed", harness.seeds())
def test_random_circuit_of_every_gate(seed, capture):
    rng = np.random.default_rng([seed, capture])
    gates = lightning_gates(rng)
    steps = [
        (gates[i], rng.permutation(WIRES).tolist(), *rng.integers(0, [2, 3, 2, 2]))
        for i in rng.permutation(len(gates))
    ]

    def circuit(state, x):
        qml.StatePrep(state, range(WIRES))
        angles = [x[i] for i in range(5)]
        for i, (gate, wires, adjoint, control_count, *values) in enumerate(steps):
            op = gate(angles[i % 3 :], wires)
            if adjoint:
                op = qml.adjoint(op)
            if control_count and i % 2:
                qml.ctrl(op, wires[-control_count:], [bool(v) for v in values[:control_count]])
        return qml.state()

    args = circuits.random_state(rng, WIRES), rng.uniform(-7, 7, 5)
    circuits.check([circuit], WIRES, args, capture=capture)
