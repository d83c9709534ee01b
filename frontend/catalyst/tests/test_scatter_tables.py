"""Loops over a table of indices, as a person would write them, and loops that only look so."""

import harness
import numpy as np
import pytest

LOOP = """
func.func @main(%x: tensor<9xf64>, %u: tensor<4xf64>, %starts: tensor<{count}xi64>)
    -> tensor<{count}x9xf64> {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %count = arith.constant {count} : index
  %table = arith.constant dense<{table}> : tensor<4x{type}>
  %none = tensor.empty() : tensor<{count}x9xf64>
  %all = scf.for %k = %c0 to %count step %c1 iter_args(%rows = %none) -> tensor<{count}x9xf64> {{
    %given = tensor.extract %starts[%k] : tensor<{count}xi64>
    %start = arith.index_cast %given : i64 to index
    %row = scf.for %i = %c0 to %c4 step %c1 iter_args(%t = %x) -> tensor<9xf64> {{
      %entry = tensor.extract %table[%i] : tensor<4x{type}>
      %j = {cast}
      {index}
      %old = tensor.extract %t[%at] : tensor<9xf64>
      %new = tensor.extract %u[%i] : tensor<4xf64>
      %sum = arith.addf %old, %new : f64
      %next = tensor.insert %sum into %t[%at] : tensor<9xf64>
      scf.yield %next : tensor<9xf64>
    }}
    %more = tensor.insert_slice %row into %rows[%k, 0] [1, 9] [1, 1]
        : tensor<9xf64> into tensor<{count}x9xf64>
    scf.yield %more : tensor<{count}x9xf64>
  }}
  return %all : tensor<{count}x9xf64>
}}
"""
STARTS = np.array([-(2**63), -2, -1, 0, 1, 2, 3, 5, 6, 2**63 - 1])
X, U = np.arange(9.0), np.array([10.0, 200.0, 3000.0, 40000.0])
SUM = "%at = arith.addi %start, %j : index"
STRIDE = "%far = arith.muli %j, %c2 : index\n%at = index.add %far, %start"


def loop(table, type_, index):
    cast = f"arith.index_cast %entry : {type_} to index"
    if type_ == "index":
        cast = "arith.addi %entry, %c0 : index"
    return LOOP.format(count=len(STARTS), table=table, type=type_, cast=cast, index=index)


def added(offsets, keep):
    """`keep` takes whether each element is inside, and says which are written."""
    rows = np.tile(X, (len(STARTS), 1))
    for row, start in zip(rows, STARTS.tolist(), strict=True):
        at = [start + offset for offset in offsets]
        for i in np.flatnonzero(keep([0 <= a < len(X) for a in at])):
            row[at[i]] += U[i]
    return rows


@pytest.mark.parametrize(
    ("table", "type_", "index", "offsets"),
    [
        ([0, 1, 2, 3], "i64", SUM, [0, 1, 2, 3]),
        ([1, 3, 5, 7], "i32", SUM, [1, 3, 5, 7]),
        ([-1, 0, 1, 2], "index", SUM, [-1, 0, 1, 2]),
        ([0, 1, 2, 3], "index", STRIDE, [0, 2, 4, 6]),
    ],
)
def test_a_window_at_any_offset_is_a_slice_and_is_dropped_whole(table, type_, index, offsets):
    text = loop(table, type_, index)
    lowered = harness.opt(text, "--qv-scatter-to-slice")
    assert (lowered.count("scf.for"), lowered.count("dense<")) == (1, 0)
    wanted = added(offsets, lambda inside: [all(inside)] * 4)
    np.testing.assert_array_equal(harness.run(text, X, U, STARTS)[0], wanted)


@pytest.mark.parametrize(
    ("table", "keeps_table"), [([0, 2, 1, 3], True), ([0, 1, 0, 1], False), ([3, 2, 1, 0], False)]
)
def test_other_tables_of_integers_stay_loops(table, keeps_table):
    text = loop(table, "i32", SUM)
    lowered = harness.opt(text, "--qv-scatter-to-slice")
    assert (lowered.count("scf.for"), "dense<" in lowered) == (2, keeps_table)
    np.testing.assert_array_equal(harness.run(text, X, U, STARTS)[0], added(table, list))
