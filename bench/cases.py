"""A case is a circuit and a table of rows, named WORKLOAD-QUBITSxROWS."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
from numpy.typing import NDArray

from bench.circuit import Circuit
from bench.workloads import WORKLOADS, generate

Table = NDArray[np.float64]

CPU_SHAPES = [(4, 2**18), (8, 2**14), (12, 2**10), (16, 64), (20, 8), (24, 2)]
GPU_SHAPES = [(8, 2**18), (12, 2**14), (16, 2**10), (20, 64), (24, 8), (28, 1)]


def standard_names(shapes: list[tuple[int, int]]) -> list[str]:
    return [f"{name}-{qubits}x{rows}" for qubits, rows in shapes for name in WORKLOADS]


@dataclass(frozen=True)
class Case:
    name: str
    circuit: Circuit
    rows: int

    def table(self, rows: int) -> Table:
        """The first `rows` rows, which are the same in every process and for every count."""
        return np.random.default_rng(0).uniform(-np.pi, np.pi, (rows, self.circuit.columns))


def parse_case(name: str) -> Case:
    match = re.fullmatch(r"(\w+)-(\d+)x(\d+)", name)
    if not match or match[1] not in WORKLOADS or int(match[2]) < 2 or int(match[3]) < 1:
        raise ValueError(
            f"'{name}' matches no standard case, and is not WORKLOAD-QUBITSxROWS with one of "
            f"{', '.join(WORKLOADS)}, 2 or more qubits and 1 or more rows"
        )
    return Case(name, generate(match[1], int(match[2])), int(match[3]))


def select_cases(patterns: list[str], shapes: list[tuple[int, int]] = CPU_SHAPES) -> list[Case]:
    """Each pattern is a glob over the standard cases, or else the name of a case of any size."""
    standard = standard_names(shapes)
    names: list[str] = []
    for pattern in patterns:
        names += [name for name in standard if fnmatchcase(name, pattern)] or [pattern]
    return [parse_case(name) for name in dict.fromkeys(names)]
