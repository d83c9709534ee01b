"""JAX's jit(vmap) of a simulator that applies one gate at a time."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from bench.cases import Case, Table
from bench.circuit import Circuit
from bench.engine import Job, Options, Precision, Settings
from bench.gpu.card import Array
from bench.gpu.engine import CardEngine, Site
from bench.gpu.gates import apply, target_matrix


def _apply_diagonal(qubits: tuple[int, ...], matrix: Array, state: Array) -> Array:
    [target] = qubits
    return state * jnp.where(jnp.arange(state.size) >> target & 1, matrix[1, 1], matrix[0, 0])


# These inner jits only save tracing like gates again: XLA inlines them.
_DENSE = jax.jit(partial(apply, jnp), static_argnums=0)
# A plain product, which XLA can fuse into a neighbour's kernel.
_DIAGONAL = jax.jit(_apply_diagonal, static_argnums=0)


def _simulate(circuit: Circuit, row: Array) -> Array:
    state = (jnp.arange(2**circuit.qubits) == 0).astype(complex)
    for gate in circuit.gates:
        step = _DIAGONAL if gate.name == "rz" else _DENSE
        state = step(gate.qubits, target_matrix(jnp, gate, row), state)
    return state.real**2 + state.imag**2


def _sum_of_z(circuit: Circuit, row: Array) -> Array:
    ones = jnp.bitwise_count(jnp.arange(2**circuit.qubits)).astype(float)
    return (_simulate(circuit, row) * (circuit.qubits - 2 * ones)).sum()


def _compile(circuit: Circuit, rows: int, function: Callable[..., Any] = _simulate) -> Any:
    table = jax.ShapeDtypeStruct((rows, circuit.columns), float)
    return jax.jit(jax.vmap(partial(function, circuit))).lower(table).compile()


def _compile_and_time(circuit: Circuit, rows: int) -> tuple[Any, float]:
    start = time.perf_counter()
    return _compile(circuit, rows), time.perf_counter() - start


class JaxVmap(CardEngine):
    def __init__(self, precision: Precision, options: Options, site: Site) -> None:
        super().__init__(precision, options, site)
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_platforms", site.card.device)
        self._compiled: dict[tuple[Circuit, int], Future[Any]] = {}

    def version(self) -> str:
        return f"JAX {jax.__version__}"

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        return {}

    def compile_ahead(self, cases: list[Case]) -> None:
        """The longest first. A failure waits in its future, for its own case."""
        with ThreadPoolExecutor(self.options.threads) as pool:
            for case in sorted(cases, key=lambda case: -len(case.circuit.gates)):
                key = (case.circuit, case.rows)
                self._compiled[key] = pool.submit(_compile_and_time, *key)

    def gradients(self, cases: list[Case]) -> Callable[[Case], Callable[[], Array]]:
        """A peer for bench.gpu.gradients, with all cases compiled."""
        function = jax.value_and_grad(_sum_of_z, argnums=1)
        with ThreadPoolExecutor(self.options.threads) as pool:
            compiled = {c.name: pool.submit(_compile, c.circuit, c.rows, function) for c in cases}

        def prepare(case: Case) -> Callable[[], Array]:
            run, rows = compiled[case.name].result(), jax.device_put(case.table(case.rows))
            return lambda: run(rows)[1].block_until_ready()

        return prepare

    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        compiled, seconds = self._compiled[circuit, len(table)].result()
        return self.job(compiled, seconds, table)

    def job(self, compiled: Any, compile_seconds: float, table: Table) -> Job:
        rows = jax.device_put(table).block_until_ready()
        last: list[Array] = []

        def run() -> None:
            last.clear()
            last.append(compiled(rows).block_until_ready())

        use = compiled.memory_analysis()
        return Job(
            run,
            lambda: self.card.xp.from_dlpack(last[0]),
            compile_seconds=compile_seconds,
            peak_bytes=use.argument_size_in_bytes
            + use.temp_size_in_bytes
            + use.output_size_in_bytes,
        )
