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


PREVIOUS = "%p = arith.subi %i, %c1 : index\n" + take("%old", "%t").replace("%i", "%p")


def later_rows(body):
    return row_loop(body, "%x").replace("%i = %c0", "%i = %c1")


def test_a_row_that_adds_the_one_before_needs_no_temporary():
    add = f"%y = arith.addf %old, %row : tensor<{ROW}>\n"
    text = later_rows(PREVIOUS + take("%row", "%t") + add + PUT)
    assert counts(text, X.cumsum(axis=0)) == (0, X.nbytes)


def test_a_row_from_an_unknown_other_costs_two_copies_of_a_row():
    half = "%p = arith.shrui %i, %c1 : index\n" + take("%y", "%t").replace("%i", "%p")
    expected = X.copy()
    for i in range(ROWS):
        expected[i] = expected[i // 2]
    assert counts(row_loop(half + PUT, "%x"), expected) == (1, X.nbytes + 2 * ROWS * ROW_BYTES)


def test_rows_that_swap_places_copy_rows_alone():
    put_back = PUT.replace("%next", "%u").replace("%y", "%old") + "\n"
    put_back += PUT.replace("%i", "%p").replace("%t", "%u")
    text = later_rows(PREVIOUS + take("%y", "%t") + put_back)
    assert counts(text, np.roll(X, -1, axis=0)) == (1, X.nbytes + 3 * (ROWS - 1) * ROW_BYTES)


def test_an_old_row_that_is_read_after_its_update_is_kept():
    body = f"""%u = tensor.insert_slice %row into %t{WINDOW} : tensor<{ROW}> into tensor<{ALL}>
        {take("%old", "%t")} %y = arith.subf %old, %row : tensor<{ROW}>
        {PUT.replace("%t", "%u").replace("%i", "%c0")}"""
    expected = np.tile(X[1], (ROWS, 1))
    expected[0] = X[-1] - X[1]
    text = row_loop(take("%row", "%x").replace("%i", "%c1") + body, "%x")
    assert counts(text, expected)[1] <= X.nbytes + 3 * ROWS * ROW_BYTES


def test_a_callee_borrows_its_temporaries_from_before_the_loop():
    callee = SQUARE.replace(
        "%y = arith.mulf %x, %x",
        f"""%a = arith.mulf %x, %x : tensor<{ROW}>
        %b = arith.addf %x, %x : tensor<{ROW}>
        %c = arith.mulf %a, %b : tensor<{ROW}>
        %y = arith.addf %c, %a""",
    )
    text = row_loop(take("%row", "%x") + CALL + PUT) + callee
    assert counts(text, 2 * X**3 + X**2) == (2, 0)


def test_an_update_of_a_tensor_that_is_read_later_is_computed_in_its_copy():
    text = f"""func.func @main(%x: tensor<{ALL}>) -> (tensor<{ALL}>, tensor<{ALL}>) {{
        %i = arith.constant 2 : index
        %t = arith.addf %x, %x : tensor<{ALL}>
        {take("%row", "%x")} {CALL} {PUT}
        return %next, %t : tensor<{ALL}>, tensor<{ALL}> }}"""
    assert counts(text + SQUARE, np.where(np.arange(ROWS)[:, None] == 2, X * X, 2 * X)) == (
        0,
        X.nbytes,
    )


@pytest.mark.parametrize("length", [1, COLUMNS])
def test_a_cast_in_one_branch_says_nothing_of_the_other(length):
    text = f"""func.func @main(%x: tensor<{ROW}>, %any: tensor<?xf64>) -> tensor<{ROW}> {{
        %c0 = arith.constant 0 : index
        %columns = arith.constant {COLUMNS} : index
        %twice = arith.addf %any, %any : tensor<?xf64>
        %length = tensor.dim %any, %c0 : tensor<?xf64>
        %fits = arith.cmpi eq, %length, %columns : index
        %chosen = scf.if %fits -> tensor<{ROW}> {{
          %cast = tensor.cast %twice : tensor<?xf64> to tensor<{ROW}>
          scf.yield %cast : tensor<{ROW}>
        }} else {{
          %negated = arith.negf %x : tensor<{ROW}>
          scf.yield %negated : tensor<{ROW}>
        }}
        %y = arith.mulf %chosen, %chosen : tensor<{ROW}>
        return %y : tensor<{ROW}> }}"""
    [got] = run_profiled(text, X[0], X[1, :length]).results
    np.testing.assert_array_equal(got, 4 * X[1] ** 2 if length == COLUMNS else X[0] ** 2)


def test_a_row_that_is_allocated_before_the_loop_is_written_in_its_slice():
    whole, row = f"memref<{ALL}>", f"memref<{ROW}>"
    view = f"memref<{ROW}, strided<[1], offset: ?>>"
    text = f"""func.func @main(%x: {whole}) -> {whole} {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %n = arith.constant {ROWS} : index
        %all = memref.alloc() : {whole}
        %row = memref.alloc() : {row}
        scf.for %i = %c0 to %n step %c1 {{
          %from = memref.subview %x{WINDOW} : {whole} to {view}
          linalg.mul ins(%from, %from : {view}, {view}) outs(%row : {row})
          %to = memref.subview %all{WINDOW} : {whole} to {view}
          memref.copy %row, %to : {row} to {view}
        }}
        memref.dealloc %row : {row}
        return %all : {whole} }}"""
    assert counts(text, X * X) == (0, 0)
    # A row that each step updates is no step's own.
    start = f"%zero = arith.constant 0.0 : f64 linalg.fill ins(%zero : f64) outs(%row : {row})"
    carried = text.replace(f"mul ins(%from, %from : {view}", f"add ins(%row, %from : {row}")
    carried = carried.replace("scf.for", start + " scf.for")
    assert counts(carried, X.cumsum(axis=0)) == (1, X.nbytes)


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
