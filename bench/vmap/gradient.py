"""The gradient of a loss over a vmap of hea, beside Catalyst."""

import argparse
import resource
import time
from typing import Any

import catalyst
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import qvmap

from bench.machine import cpu_model
from bench.vmap.peer import apply_gates, versions
from bench.vmap.programs import Program

ROWS = 256
TURNS, TURN_SECONDS = 3, 0.2


def gradients(program: Program) -> tuple[Any, Any]:
    """Of a mean squared error, by weights to which each row adds its data. Catalyst 0.15's compiler
    aborts on the first form, so it gets the second, with the chain rule written out."""

    def circuit(angles: Any) -> Any:
        apply_gates(program, angles)
        return qml.expval(qml.Z(0))

    device = qml.device("lightning.qubit", wires=program.wires)
    node = qml.QNode(circuit, device, diff_method="adjoint")

    def loss(weights: Any, table: Any, labels: Any) -> Any:
        return jnp.mean((catalyst.vmap(node)(weights + table) - labels) ** 2)

    def by_rows(weights: Any, table: Any, labels: Any) -> Any:
        values, slopes = catalyst.vmap(catalyst.value_and_grad(node))(weights + table)
        return jnp.sum(2 * (values - labels)[:, None] * slopes, axis=0) / ROWS

    by_rows.__annotations__.clear()  # qjit would take them for the arguments' shapes
    return lambda *arguments: catalyst.grad(loss)(*arguments), by_rows


def cpu_seconds() -> float:
    """Catalyst compiles in another process."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def time_call(function: Any, arguments: Any) -> float:
    start, count = time.process_time(), 0
    while time.process_time() - start < TURN_SECONDS:
        function(*arguments)
        count += 1
    return (time.process_time() - start) / count


def measure(wires: int) -> str:
    program = Program("hea", wires, None)
    random = np.random.default_rng(0)
    weights = program.argument()
    arguments = weights, random.normal(size=(ROWS, weights.size)), random.normal(size=ROWS)
    of_the_mean, mean_of_rows = gradients(program)
    functions = [qvmap.qjit(of_the_mean, device="cpu", threads=1), catalyst.qjit(mean_of_rows)]
    firsts, results = [], []
    for function in functions:
        start = cpu_seconds()
        results.append(function(*arguments))
        firsts.append(cpu_seconds() - start)
    np.testing.assert_allclose(results[0], results[1], 0, 1e-10)
    turns = [[time_call(function, arguments) for function in functions] for _ in range(TURNS)]
    ours, theirs = 1e3 * np.median(turns, axis=0)
    return (
        f"| {wires} | {ours:.3g} | {theirs:.4g} | {theirs / ours:.3g} "
        f"| {firsts[0]:.2f} | {firsts[1]:.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --only vmap-gradient", description=__doc__)
    parser.add_argument("wires", nargs="*", type=int, default=[4, 8, 12])
    print(cpu_model(), versions(), sep="\n")
    print("| Wires | qvmap, ms | Catalyst, ms | Ratio | First call: qvmap, s | Catalyst, s |")
    print("|---|---|---|---|---|---|")
    for wires in parser.parse_args().wires:
        print(measure(wires), flush=True)


if __name__ == "__main__":
    main()
