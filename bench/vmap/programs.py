"""The programs that are timed, and the two older lowerings of the empty one, as text."""

from dataclasses import dataclass

import numpy as np

from bench.cases import Table
from bench.circuit import Circuit
from bench.workloads import generate


@dataclass(frozen=True)
class Program:
    """vmap over a circuit that returns probs(); with no rows, one call without vmap."""

    workload: str  # or "empty"
    wires: int
    rows: int | None

    @property
    def circuit(self) -> Circuit:
        empty = self.workload == "empty"
        return Circuit(self.wires, ()) if empty else generate(self.workload, self.wires)

    @property
    def batch(self) -> tuple[int, ...]:
        return () if self.rows is None else (self.rows,)

    @property
    def result_shape(self) -> tuple[int, ...]:
        return (*self.batch, 2**self.wires)

    def argument(self) -> Table:
        """The empty circuit takes a number that it does not use."""
        row = (self.circuit.columns,) if self.circuit.columns else ()
        return np.asarray(np.random.default_rng(0).uniform(-np.pi, np.pi, self.batch + row))


def _empty_circuit(wires: int) -> str:
    return f"""
func.func private @circuit() -> tensor<{2**wires}xf64> attributes {{qv.circuit}} {{
  "qv.qubits"() {{name = "q", size = {wires}}} : () -> ()
  %probs = "qv.probs"() : () -> tensor<{2**wires}xf64>
  return %probs : tensor<{2**wires}xf64>
}}"""


def per_element_loop(program: Program) -> str:
    """As Catalyst 0.8 lowers the scatter: a step for each element, by a table of their indices."""
    columns = 2**program.wires
    whole, table = f"tensor<{program.rows}x{columns}xf64>", f"tensor<{columns}x1xindex>"
    indices = np.arange(columns, dtype="<i8").tobytes().hex()
    return f"""{_empty_circuit(program.wires)}
func.func @main(%x: tensor<{program.rows}xf64>) -> {whole} {{
  %table = arith.constant dense<"0x{indices}"> : {table}
  %zeros = arith.constant dense<0.0> : {whole}
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant {program.rows} : index
  %columns = arith.constant {columns} : index
  %all = scf.for %r = %c0 to %rows step %c1 iter_args(%so_far = %zeros) -> {whole} {{
    %row = func.call @circuit() : () -> tensor<{columns}xf64>
    %set = scf.for %i = %c0 to %columns step %c1 iter_args(%t = %so_far) -> {whole} {{
      %j = tensor.extract %table[%i, %c0] : {table}
      %new = tensor.extract %row[%j] : tensor<{columns}xf64>
      %next = tensor.insert %new into %t[%r, %j] : {whole}
      scf.yield %next : {whole}
    }}
    scf.yield %set : {whole}
  }}
  return %all : {whole}
}}"""


def triple_copy(program: Program) -> str:
    """The slice, bufferized so that each step copies the whole result twice and the row once."""
    columns = 2**program.wires
    whole, row = f"memref<{program.rows}x{columns}xf64>", f"memref<{columns}xf64>"
    view = f"memref<{columns}xf64, strided<[1], offset: ?>>"
    return f"""{_empty_circuit(program.wires)}
func.func @main(%x: memref<{program.rows}xf64>) -> {whole} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant {program.rows} : index
  %zero = arith.constant 0.0 : f64
  %zeros = memref.alloc() : {whole}
  linalg.fill ins(%zero : f64) outs(%zeros : {whole})
  %all = scf.for %r = %c0 to %rows step %c1 iter_args(%so_far = %zeros) -> {whole} {{
    %row = memref.alloc() : {row}
    "qv.batch"(%row) {{callee = @circuit, axes = [array<i32>]}} : ({row}) -> ()
    %first = memref.alloc() : {whole}
    memref.copy %so_far, %first : {whole} to {whole}
    memref.dealloc %so_far : {whole}
    %slice = memref.subview %first[%r, 0] [1, {columns}] [1, 1] : {whole} to {view}
    memref.copy %row, %slice : {row} to {view}
    memref.dealloc %row : {row}
    %second = memref.alloc() : {whole}
    memref.copy %first, %second : {whole} to {whole}
    memref.dealloc %first : {whole}
    scf.yield %second : {whole}
  }}
  return %all : {whole}
}}"""
