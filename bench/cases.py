"""A case is a circuit and a table of rows.

Its name is FAMILY-QUBITSxROWS, with -grad for values and gradients, or qasmbench-FILE.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
from numpy.typing import NDArray

from bench import qasmbench
from bench.circuit import Circuit
from bench.workloads import FAMILIES, WORKLOADS, generate

Table = NDArray[np.float64]

CPU_SHAPES = [(4, 2**18), (8, 2**14), (12, 2**10), (16, 64), (20, 8), (24, 2)]
GPU_SHAPES = [(8, 2**18), (12, 2**14), (16, 2**10), (20, 64), (24, 8), (28, 1)]

GPU_OTHERS = ["qft-11x32768", "qft-26x1", "qv-9x65536", "qv-15x1", "qv-21x1", "uccsd-8x4096"]
_OTHERS = [
    *["hea-4x1", "qaoa-10x1", "brick-15x1", "hea-21x1"],
    *["qv-11x1", "qv-8x3", "hea-9x1-grad"],
    *["qft-11x999", "qft-22x1", "qv-9x999", "qv-20x1", "uccsd-8x256", "uccsd-12x8"],
    *["heisenberg-13x9", "rcs-19x1"],
    *["hea-4x256-grad", "brick-9x256-grad", "qaoa-12x64-grad", "hea-16x16-grad"],
]


def workload_names(shapes: list[tuple[int, int]]) -> list[str]:
    return [f"{name}-{qubits}x{rows}" for qubits, rows in shapes for name in WORKLOADS]


def standard_names() -> list[str]:
    files = [f"qasmbench-{name}" for name in qasmbench.large_files()]
    return [*workload_names(CPU_SHAPES), *_OTHERS, *files]


@dataclass(frozen=True)
class Case:
    name: str
    circuit: Circuit
    rows: int
    # In place of probabilities: the mean of the sum of Z on all qubits, and then its gradient.
    gradients: bool = False

    @property
    def is_workload(self) -> bool:
        return is_workload_batch(self.name, self.rows, self.gradients)

    def table(self, rows: int) -> Table:
        """The first `rows` rows, which are the same in every process and for every count."""
        return np.random.default_rng(0).uniform(-np.pi, np.pi, (rows, self.circuit.columns))


def family(name: str) -> str:
    return name.partition("-")[0]


def is_workload_batch(name: str, rows: int, gradients: bool) -> bool:
    """The goals are for these. Any other case has only to beat its best peer."""
    return family(name) in WORKLOADS and rows > 1 and not gradients


def parse_case(name: str) -> Case:
    if family(name) == "qasmbench":
        path = qasmbench.FOLDER / f"{name.partition('-')[2]}.qasm"
        if not path.exists():
            raise ValueError(f"'{name}' matches no standard case, and there is no {path}")
        return Case(name, qasmbench.read(path), 1)
    match = re.fullmatch(r"(\w+)-(\d+)x(\d+)(-grad)?", name)
    if not match or match[1] not in FAMILIES or int(match[2]) < 2 or int(match[3]) < 1:
        raise ValueError(
            f"'{name}' matches no standard case, and is not FAMILY-QUBITSxROWS[-grad] with one of "
            f"{', '.join(FAMILIES)}, 2 or more qubits and 1 or more rows"
        )
    circuit = generate(match[1], int(match[2]))
    if not circuit.columns:
        raise ValueError(f"'{name}' has too few qubits for its circuit to have a parameter")
    return Case(name, circuit, int(match[3]), bool(match[4]))


def select_among(patterns: Sequence[str], standard: Sequence[str]) -> list[Case]:
    """Each pattern is a glob over the standard cases, or else the name of a case of any size."""
    names: list[str] = []
    for pattern in patterns:
        names += [name for name in standard if fnmatchcase(name, pattern)] or [pattern]
    return [parse_case(name) for name in dict.fromkeys(names)]


def select_cases(
    patterns: list[str], shapes: list[tuple[int, int]] = CPU_SHAPES, others: Sequence[str] = ()
) -> list[Case]:
    """For the parts that time probabilities, or choose their result themselves."""
    cases = select_among(patterns, [*workload_names(shapes), *others])
    if other := next((case.name for case in cases if case.gradients), None):
        raise ValueError(f"'{other}': only the comparison on the CPU takes -grad")
    return cases
