"""What the test scripts share. Each runs in a scratch folder of its own, given as its argument."""

import csv
import functools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

TWO = Path(__file__).resolve().with_name("two.qasm")


def run_tests(namespace):
    """Calls each function named test_*, in an empty folder."""
    scratch = Path(sys.argv[1]).resolve()
    shutil.rmtree(scratch, ignore_errors=True)
    for name, test in list(namespace.items()):
        if name.startswith("test_"):
            print(name, flush=True)
            (scratch / name).mkdir(parents=True)
            os.chdir(scratch / name)
            test()
    shutil.rmtree(scratch)


def command(*arguments):
    return ["qrun", *map(str, arguments)]


def qrun(*arguments, status=0, **options):
    done = subprocess.run(command(*arguments), capture_output=True, check=False, **options)
    done.said = done.stderr.decode()
    assert done.returncode == status, (arguments, done.returncode, done.said)
    return done


def probabilities(*arguments, **options):
    qrun(*arguments, "-o", "result.npy", **options)
    return np.load("result.npy")


def as_csv(*arguments):
    """The header, and the rows as text."""
    header, *rows = csv.reader(qrun(*arguments, "--format=csv").stdout.decode().splitlines())
    return header, rows


def as_json(*arguments):
    return json.loads(qrun(*arguments, "--format=json").stdout)


def traced(*arguments):
    """The names of the spans on each track of --trace. Perfetto drops spans that do not nest."""
    qrun(*arguments, "--trace=trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    tracks = {}
    for track in (event for event in events if event["name"] == "thread_name"):
        spans = [e for e in events if e["ph"] == "X" and e["tid"] == track["tid"]]
        ends = []
        for start, length in sorted((round(1e3 * e["ts"]), -round(1e3 * e["dur"])) for e in spans):
            ends = [*(end for end in ends if end > start), start - length]
            assert ends == sorted(ends, reverse=True), (track, start)
        tracks[track["args"]["name"]] = [span["name"] for span in spans]
    return tracks


def expect_error(text, *arguments, **options):
    said = qrun(*arguments, status=1, **options).said
    assert text in said, (text, said)


def expect_close(actual, expected, tolerance=1e-13):
    assert np.shape(actual) == np.shape(expected), (np.shape(actual), np.shape(expected))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def product_probabilities(angles):
    """Those of ry(angles[row, i]) on each qubit i, with qubit 0 as the least significant bit."""
    angles = np.asarray(angles, dtype=float)
    result = np.ones((len(angles), 1))
    for angle in angles.T:
        one = np.sin(angle / 2)[:, None] ** 2
        result = np.hstack([result * (1 - one), result * one])
    return result


def write_circuit(body, name="circuit.qasm"):
    Path(name).write_text(f'OPENQASM 3.0;\ninclude "stdgates.inc";\n{body}\n')
    return name


PAULI = {"I": np.eye(2), "X": [[0, 1], [1, 0]], "Y": [[0, -1j], [1j, 0]], "Z": [[1, 0], [0, -1]]}
MIXED = """input float a; input float b; qubit[3] q;
ry(a) q[0]; rx(a * b) q[1]; cx q[0], q[2]; rz(b) q[2]; ry(2 * b) q[2]; cx q[1], q[0];"""


def pauli(label):
    """Qubit 0 is rightmost."""
    return functools.reduce(np.kron, [np.array(PAULI[letter]) for letter in label])


def mixed_unitary(a, b):
    """That of MIXED."""

    def turn(label, angle):
        return np.cos(angle / 2) * np.eye(8) - 1j * np.sin(angle / 2) * pauli(label)

    def cx(control, target):
        return (np.eye(8) + pauli(control) + pauli(target) - pauli(control) @ pauli(target)) / 2

    gates = [turn("IIY", a), turn("IXI", a * b), cx("IIZ", "XII"), turn("ZII", b)]
    return np.linalg.multi_dot([*gates, turn("YII", 2 * b), cx("IZI", "IIX")][::-1])


def mixed_expval(matrix, a, b):
    state = mixed_unitary(a, b)[:, 0]
    return (state.conj() @ matrix @ state).real


def entangling_circuit(qubits):
    """One input, a. No qubit can be pruned."""
    return write_circuit(
        f"""input float a; qubit[{qubits}] q;
        for int i in [0:{qubits - 1}] {{ ry(a + i) q[i]; }}
        for int i in [1:{qubits - 1}] {{ cx q[i - 1], q[i]; rx(a * i) q[i]; }}"""
    )


def sliced_job(qubits, limit, steps=(1, 3, 7)):
    """An amplitude that takes many slices. Its one input is a."""
    edges = [(i, (i + step) % qubits) for step in steps for i in range(qubits)]
    layer = "".join(f"cp(a) q[{i}], q[{j}];" for i, j in edges) + "rx(a) q;"
    circuit = write_circuit(f"input float a; qubit[{qubits}] q; h q; {layer} {layer}")
    return [circuit, "--method=tensor", "--amplitude=0...", f"--memory-limit={limit}"]


def tensor_type(dtype, shape):
    """An extent of None is dynamic."""
    dtype = np.dtype(dtype)
    bits = 8 * dtype.itemsize
    element = {"b": "i1", "i": f"i{bits}", "u": f"ui{bits}", "f": f"f{bits}"}.get(
        dtype.kind, f"complex<f{bits // 2}>"
    )
    return f"tensor<{''.join(f'{n}x' for n in shape).replace('None', '?')}{element}>"


def identity(*types):
    """A function that returns its arguments. Each type is a dtype and a shape."""
    tensors = [tensor_type(*pair) for pair in types]
    names = [f"%a{i}" for i in range(len(tensors))]
    arguments = ", ".join(f"{name}: {tensor}" for name, tensor in zip(names, tensors, strict=True))
    Path("same.mlir").write_text(
        f"""func.func @same({arguments}) -> ({", ".join(tensors)}) {{
          return {", ".join(names)} : {", ".join(tensors)}
        }}"""
    )
    return "same.mlir"


def argument_flags(*arrays):
    """Saves each array to a file. A string is passed as it is."""
    flags = []
    for i, array in enumerate(arrays):
        if not isinstance(array, str):
            np.save(f"in{i}.npy", array)
        flags += ["--arg", array if isinstance(array, str) else f"in{i}.npy"]
    return flags


def output_flags(count, suffix="npy"):
    return [word for i in range(count) for word in ("-o", f"out{i}.{suffix}")]


def expect_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    np.testing.assert_array_equal(actual, expected)
