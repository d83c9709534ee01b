"""TensorCircuit-NG under JAX's jit(vmap), with its layers in a scan."""

import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import jax

from bench.cases import Case, Table
from bench.circuit import Circuit
from bench.engine import Job, Settings
from bench.engines.steps import Steps
from bench.engines.tensorcircuit import CONTRACTORS, VERSION, compile_batch
from bench.gpu.engines.jax_vmap import JaxVmap


@lru_cache(len(CONTRACTORS))
def _compile(circuit: Circuit, shape: tuple[int, ...], contractor: str) -> tuple[Any, float]:
    start, batch = time.perf_counter(), jax.ShapeDtypeStruct(shape, float)
    compiled = compile_batch(Steps(circuit).layers(), circuit.qubits, batch, contractor, False)
    return compiled, time.perf_counter() - start


class TensorCircuit(JaxVmap):
    def version(self) -> str:
        return VERSION

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        return {"contractor": CONTRACTORS}

    def compile_ahead(self, cases: list[Case]) -> None:
        """Its contractor is a global, so it compiles one at a time."""

    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        angles = Steps(circuit).padded_angles(table)
        compiled, seconds = _compile(circuit, angles.shape, settings["contractor"])
        return self.job(compiled, seconds, angles)
