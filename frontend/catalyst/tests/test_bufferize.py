"""Runs bufferized programs, and counts what they allocate and copy."""

import numpy as np
import pytest
from harness import opt, run_profiled

ROWS, COLUMNS = 6, 1024
ALL, ROW = f"{ROWS}x{COLUMNS}xf64", f"{COLUMNS}xf64"
WINDOW = f"[%i, 0] [1, {COLUMNS}] [1, 1]"
ROW_BYTES = COLUMNS * 8
X = np.arange(ROWS * COLUMNS, dtype=float).reshape(ROWS, COLUMNS)

SQUARE = f"""func.func private @square(%x: tensor<{ROW}>) -> tensor<{ROW}> {{
  %y = arith.mulf %x, %x : tensor<{ROW}>
  return %y : tensor<{ROW}>
}}"""


def row_loop(body, start="%zeros", container="tensor", steps=ROWS):
    """`body` makes %next of %t."""
    zeros = f"%zeros = arith.constant dense<0.0> : tensor<{ALL}>" if start == "%zeros" else ""
    return f"""func.func @main(%x: {container}<{ALL}>) -> {container}<{ALL}> {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = arith.constant {steps} : index
      {zeros}
      %all = scf.for %i = %c0 to %n step %c1 iter_args(%t = {start}) -> {container}<{ALL}> {{
        {body}
        scf.yield %next : {container}<{ALL}>
      }}
      return %all : {container}<{ALL}>
    }}\n"""


def take(name, tensor):
    return f"{name} = tensor.extract_slice {tensor}{WINDOW} : tensor<{ALL}> to tensor<{ROW}>\n"


PUT = f"%next = tensor.insert_slice %y into %t{WINDOW} : tensor<{ROW}> into tensor<{ALL}>"
CALL = f"%y = func.call @square(%row) : (tensor<{ROW}>) -> tensor<{ROW}>\n"


def counts(text, expected):
    """Allocations and bytes copied. The result's buffer is the caller's, so it is not counted."""
    run = run_profiled(text, X)
    np.testing.assert_array_equal(run.results[0], expected)
    return run.profile["allocations"], run.profile["bytes_copied"]


def test_a_private_callee_writes_into_its_row():
    assert counts(row_loop(take("%row", "%x") + CALL + PUT) + SQUARE, X * X) == (0, 0)


def test_a_callee_that_reads_its_own_row_costs_one_copy_a_row():
    text = row_loop(take("%row", "%t") + CALL + PUT, "%x") + SQUARE
    assert counts(text, X * X) == (1, X.nbytes + ROWS * ROW_BYTES)


def test_an_added_row_needs_no_temporary():
    add = f"%y = arith.addf %old, %row : tensor<{ROW}>\n"
    text = row_loop(take("%old", "%t") + take("%row", "%x") + add + PUT, "%x")
    assert counts(text, 2 * X) == (0, X.nbytes)


def test_a_loop_that_stops_early_keeps_its_zeros():
    expected = np.where(np.arange(ROWS)[:, None] < ROWS - 1, X * X, 0)
    text = row_loop(take("%row", "%x") + CALL + PUT, steps=ROWS - 1) + SQUARE
    assert counts(text, expected) == (0, 0)


@pytest.mark.parametrize("steps", [0, 1, ROWS])
def test_the_triple_copy_becomes_one_copy_a_row(steps):
    whole, view = f"memref<{ALL}>", f"memref<{ROW}, strided<[1], offset: ?>>"
    body = f"""%work = bufferization.clone %t : {whole} to {whole}
        %row = memref.subview %x[{ROWS - 1}, 0] [1, {COLUMNS}] [1, 1] : {whole}
          to {view.replace("?", str((ROWS - 1) * COLUMNS))}
        %slice = memref.subview %work{WINDOW} : {whole} to {view}
        memref.copy %row, %slice : {view.replace("?", str((ROWS - 1) * COLUMNS))} to {view}
        %next = bufferization.clone %work : {whole} to {whole}"""
    expected = np.where(np.arange(ROWS)[:, None] < steps, X[-1], X)
    text = row_loop(body, "%x", "memref", steps).replace(
        f"return %all : {whole}",
        f"%own = bufferization.clone %all : {whole} to {whole}\nreturn %own : {whole}",
    )
    first_copy = 0 if steps == ROWS else X.nbytes
    assert counts(text, expected) == (0, first_copy + steps * ROW_BYTES)


def test_the_table_loop_is_in_place_without_the_scatter_pass():
    table = [[j] for j in reversed(range(COLUMNS))]
    body = f"""%table = arith.constant dense<{table}> : tensor<{COLUMNS}x1xindex>
        %columns = arith.constant {COLUMNS} : index
        %next = scf.for %k = %c0 to %columns step %c1 iter_args(%s = %t) -> tensor<{ALL}> {{
          %j = tensor.extract %table[%k, %c0] : tensor<{COLUMNS}x1xindex>
          %element = tensor.extract %x[%i, %k] : tensor<{ALL}>
          %set = tensor.insert %element into %s[%i, %j] : tensor<{ALL}>
          scf.yield %set : tensor<{ALL}>
        }}"""
    assert counts(opt(row_loop(body), "--qv-bufferize"), X[:, ::-1]) == (0, 0)


def test_a_long_chain_of_updates_is_one_buffer():
    steps = "".join(
        f"%x{k + 1} = tensor.insert %v into %x{k}[%i, %i] : tensor<{ALL}>\n"
        f"%e{k} = tensor.extract %x{k + 1}[%j, %j] : tensor<{ALL}>\n"
        f"func.call @use(%e{k}) : (f64) -> ()\n"
        for k in range(2000)
    )
    text = f"""func.func private @use(f64)
        func.func @main(%x0: tensor<{ALL}>, %v: f64, %i: index, %j: index) -> tensor<{ALL}> {{
        {steps} return %x2000 : tensor<{ALL}> }}"""
    bufferized = opt(text, "--qv-bufferize")
    assert (bufferized.count("memref.alloc"), bufferized.count("memref.copy")) == (1, 1)


def test_the_ir_does_not_grow_with_the_rows_length():
    text = row_loop(take("%row", "%x") + CALL + PUT) + SQUARE
    long = str(2**28)
    short = opt(text, "--qv-bufferize")
    assert opt(text.replace(str(COLUMNS), long), "--qv-bufferize") == short.replace(
        str(COLUMNS), long
    )
