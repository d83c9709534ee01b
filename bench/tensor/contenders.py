"""Each contender, as a function from a case and a setting to a result. They import on use."""

import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple
from unittest.mock import MagicMock

from bench.tensor.graphs import Case

# The widest tensor that a peer may hold: 4 GiB.
MAX_WIDTH = 28


class Outcome(NamedTuple):
    value: complex
    width: int | None
    again: Callable[[], complex] | None = None  # the same with the order that it has found


def run_qvmap(case: Case, setting: str) -> Outcome:
    import qvmap

    program = qvmap.compile(case.qasm(), "cpu", threads=1, cache=False, method="tensor")
    function = program.prepare(
        qvmap.Expval(case.cut()) if case.result == "energy" else qvmap.Amplitudes(0)
    )
    row = [angle for layer in case.angles for angle in layer]

    def call() -> complex:
        return complex(function(row)[0][0, 0])

    return Outcome(call(), int(function.explain().partition("width: ")[2].partition(",")[0]), call)


def _qtensor_slicer() -> Any:
    """Its simulator of slices, with its randomised greedy search and its slicer. It joins the last
    to Tamaki's solver in the same way, but PyPI's package lacks that."""
    from qtensor import FeynmanSimulator
    from qtensor.optimisation.Optimizer import TreeTrimSplitter
    from qtensor.optimisation.RGreedy import RGreedyOptimizer

    # It multiplies a whole bucket before it sums, which takes one more index.
    optimizer = type("Slicer", (RGreedyOptimizer, TreeTrimSplitter), {})(
        temp=0.02, repeats=16, max_tw=MAX_WIDTH - 1, tw_bias=0
    )
    simulator = FeynmanSimulator(optimizer=optimizer, pool_type="thread", n_processes=1)
    contract_slice = simulator._parallel_unit

    def keep_network(number: int) -> Any:
        """Version 0.1.2 replaces the network by its first slice, and fails at the second."""
        buckets = simulator.tn.buckets
        result = contract_slice(number)
        simulator.tn.buckets = buckets
        return result

    simulator._parallel_unit = keep_network
    return simulator


def run_qtensor(case: Case, setting: str) -> Outcome:
    # QTensor imports the libraries of all its back ends. Only NumPy's runs here.
    for unused in "cupy", "torch":
        sys.modules.setdefault(unused, MagicMock())
    import networkx
    import qtensor

    graph = networkx.empty_graph(case.nodes)
    graph.add_edges_from(case.edges)
    # Its angles are half of ours, in units of pi.
    gammas = [-gamma / (2 * math.pi) for gamma, _ in case.angles]
    betas = [beta / math.pi for _, beta in case.angles]
    if case.result == "energy":
        simulator = qtensor.QAOAQtreeSimulator(qtensor.DefaultQAOAComposer)
        return Outcome(complex(simulator.energy_expectation(graph, gammas, betas)[0]), None)
    composer = qtensor.DefaultQAOAComposer(graph, gamma=gammas, beta=betas)
    composer.ansatz_state()
    simulator = _qtensor_slicer()
    amplitude = complex(simulator.simulate(composer.circuit)[0])
    # Its rotation about X has a phase of its own.
    angle = -math.pi * case.nodes * sum(betas)
    return Outcome(
        amplitude * complex(math.cos(angle), math.sin(angle)), simulator.optimizer.treewidth
    )


def _quimb_optimizer(setting: str) -> Any:
    import cotengra

    if setting != "hyper":
        return setting
    return cotengra.HyperOptimizer(
        minimize="combo", reconf_opts={}, max_repeats=16, parallel=False, optlib="random"
    )


def run_quimb(case: Case, setting: str) -> Outcome:
    import quimb
    import quimb.tensor

    sys.setrecursionlimit(20000)  # cotengra walks its trees by recursion
    circuit = quimb.tensor.Circuit(case.nodes)
    for node in range(case.nodes):
        circuit.h(node)
    for gamma, beta in case.angles:
        for edge in case.edges:
            circuit.rzz(-gamma, *edge)
        for node in range(case.nodes):
            circuit.rx(2 * beta, node)
    if case.result == "energy":
        word = quimb.pauli("Z") & quimb.pauli("Z")
        means = (
            circuit.local_expectation(word, edge, optimize=_quimb_optimizer(setting))
            for edge in case.edges
        )
        return Outcome(complex(sum((1 - mean) / 2 for mean in means)), None)
    network = circuit.amplitude_tn("0" * case.nodes)
    tree = network.contraction_tree(_quimb_optimizer(setting), output_inds=())
    tree.slice_(target_size=2**MAX_WIDTH)

    def call() -> complex:
        return complex(network.contract(all, output_inds=(), optimize=tree))

    return Outcome(call(), round(tree.contraction_width()), call)


class Contender(NamedTuple):
    run: Callable[[Case, str], Outcome]
    settings: dict[str, tuple[str, ...]]  # by the kind of result; the fastest one counts


CONTENDERS = {
    "qvmap": Contender(run_qvmap, {"energy": ("default",), "amplitude": ("default",)}),
    "QTensor": Contender(run_qtensor, {"energy": ("greedy",), "amplitude": ("rgreedy",)}),
    "quimb": Contender(run_quimb, {"energy": ("auto",), "amplitude": ("hyper",)}),
}
