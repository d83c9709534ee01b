"""QTensor's cases: MaxCut by QAOA on random 3-regular graphs, at fixed angles."""

import random
from dataclasses import dataclass

# Wurtz and Lykov, arXiv:2107.00677: the gammas, and then the betas.
ANGLES = {
    1: ((0.6155336291,), (0.3926720292,)),
    2: ((0.4877097327, 0.8979876956), (0.5550603401, 0.2925078148)),
    3: ((0.4220840819, 0.7984127541, 0.9370887966), (0.6087572600, 0.4592753090, 0.2353956226)),
}


def regular_graph(nodes: int, seed: int) -> list[tuple[int, int]]:
    """Uniform among the 3-regular ones: it pairs the edges' ends until no loop or twin is left."""
    generator = random.Random(seed)
    ends = [node for node in range(nodes) for _ in range(3)]
    while True:
        generator.shuffle(ends)
        pairs = zip(ends[::2], ends[1::2], strict=True)
        edges = {(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}
        if 2 * len(edges) == len(ends):
            return sorted(edges)


@dataclass(frozen=True)
class Case:
    """H on all qubits; then, a layer, rzz(-gamma) on each edge and rx(2 beta) on each qubit."""

    result: str  # "energy", the expected size of the cut, or "amplitude", that of all zeros
    nodes: int
    layers: int
    seed: int = 0

    @property
    def name(self) -> str:
        return f"{self.result}-{self.nodes}-p{self.layers}"

    @property
    def edges(self) -> list[tuple[int, int]]:
        return regular_graph(self.nodes, self.seed)

    @property
    def angles(self) -> list[tuple[float, float]]:
        """Each layer's gamma and beta."""
        return list(zip(*ANGLES[self.layers], strict=True))

    def qasm(self) -> str:
        """Its inputs are the angles, in their order."""
        lines = ['OPENQASM 3;\ninclude "stdgates.inc";']
        lines += [f"input float gamma{i};\ninput float beta{i};" for i in range(self.layers)]
        lines += [f"qubit[{self.nodes}] q;", "h q;"]
        for i in range(self.layers):
            lines += [f"rzz(-gamma{i}) q[{a}], q[{b}];" for a, b in self.edges]
            lines += [f"rx(2 * beta{i}) q;"]
        return "\n".join(lines) + "\n"

    def cut(self) -> str:
        """The size of the cut, as an observable."""
        return "".join(f"0.5 - 0.5*Z{a} Z{b}\n" for a, b in self.edges)
