import numpy as np
import pytest
import qvmap
from numpy.testing import assert_allclose
from plain_simulator import pair_probs

HEADER = 'include "stdgates.inc";'


def rotations(*declared):
    """<Zi> is the cosine of input i."""
    circuit = qvmap.Circuit(6)
    values = np.concatenate([np.ravel(circuit.input(*each)) for each in declared])
    for qubit, value in enumerate(values):
        circuit.ry(value, qubit)
    program = qvmap.compile(circuit)
    return lambda table: np.arccos(program.expval(table, [f"Z{i}" for i in range(len(values))]))


def test_lists_rows_and_empty_tables(pair, table):
    assert_allclose(pair.probs(table.tolist()), pair_probs(table))
    assert_allclose(pair.probs(table[0]), pair_probs(table[:1]))
    assert_allclose(pair.probs((1, 2)), pair_probs([[1, 2]]))
    assert pair.probs(table[:0]).shape == (0, 4)
    assert pair.expval({"a": [], "b": 1}, ["Z0", "Z1"]).shape == (0, 2)


def test_with_one_input_a_vector_is_a_column():
    angles = rotations(["t"])
    assert_allclose(angles([0.5, 1, 2]), [[0.5], [1], [2]])
    assert_allclose(angles(0.5), [[0.5]])


def test_without_inputs_a_table_only_counts_rows():
    program = qvmap.compile(HEADER + "qubit q; x q;")
    for table in (None, [], {}, np.empty((1, 0))):
        assert program.probs(table).tolist() == [[0, 1]]
    assert program.probs(np.empty((3, 0))).tolist() == [[0, 1]] * 3


def test_names_bind_in_any_order_and_scalars_broadcast_without_a_copy(rng):
    angles = rotations(["x"], ["w", (2, 2)], ["y"])
    rows = rng.uniform(0.1, 3, (3, 6))
    before = qvmap.counters().copies
    named = {"y": rows[:, 5], "w": rows[:, 1:5].reshape(3, 2, 2), "x": rows[:, :1]}
    assert_allclose(angles(named), rows)
    assert_allclose(angles({**named, "w": rows[:, 1:5]}), rows)
    rows[:, 1:] = rows[0, 1:]
    assert_allclose(angles({"x": rows[:, 0], "w": named["w"][0], "y": rows[0, 5]}), rows)
    parts = {"x": 1.0, "w[0]": 0.5, "w[1, 0]": rows[:, 0], "_w_1__1_": 2.0, "y": [1.5]}
    assert_allclose(angles(parts), [[1, 0.5, 0.5, x, 2, 1.5] for x in rows[:, 0]])
    assert qvmap.counters().copies == before


def test_an_array_binds_wherever_its_elements_stand(rng):
    angles = rotations(["_θ_1_"], ["_θ_2_"], ["µ"], ["_θ_0_"])
    rows = rng.uniform(0.1, 3, (3, 3))
    expected = np.insert(rows[:, [1, 2, 0]], 2, 0.5, axis=1)
    assert_allclose(angles({"θ": rows, "\N{GREEK SMALL LETTER MU}": 0.5}), expected)


def test_records_and_frames_bind_by_name(pair, table):
    class Frame:
        def keys(self):
            return ["b", "a"]

        def __getitem__(self, name):
            return table[:, "ab".index(name)]

    records = np.zeros(5, [("b", "f8"), ("a", "f4")])
    table[:] = table.astype(np.float32)
    records["a"], records["b"] = table.T
    assert_allclose(pair.probs(records), pair_probs(table))
    assert_allclose(pair.probs(Frame()), pair_probs(table))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            np.ones((4, 3)),
            r"table: expected the shape \(rows, 2\) or \(2,\), not \(4, 3\); .* a and b",
        ),
        (np.ones((1, 4, 2)), "table: expected the shape"),
        (1.0, "table: expected the shape"),
        (np.ones((4, 2), complex), "table: expected real numbers, not the dtype complex128"),
        ([["1", "2"]], "table: expected real numbers"),
        ([[1, None]], "table: expected real numbers"),
        ([[1, 2], [3]], "table: cannot use this list as an array"),
        (np.ma.masked_equal([[1.0, 2.0]], 2), "table: cannot use .* masked"),
        ("table.csv", "table: expected real numbers, not str"),
        (None, "table: expected a value for a and b"),
        ({"a": 1}, "table: expected a value for b"),
        ({"a": 1, "b": 1, "bb": 1}, "table: there is no input 'bb'; did you mean 'b'"),
        ({"a": 1, "b": 1, "\N{FULLWIDTH LATIN SMALL LETTER A}": 1}, "table: 'a' is given twice"),
        ({0: 1}, "table: expected the name of an input"),
        ({"a": [1, 2], "b": [1, 2, 3]}, r"table\['b'\]: expected 2 rows, as table\['a'\] has"),
        ({"a": np.ones((2, 2)), "b": 1}, r"table\['a'\]: expected the shape \(rows,\) or a scalar"),
    ],
)
def test_a_wrong_table_is_explained(pair, table, message):
    with pytest.raises(qvmap.InputError, match=f"^{message}"):
        pair.probs(table)


@pytest.mark.parametrize(
    ("declared", "good", "bad", "rule"),
    [
        ("int", -3, 0.5, "a whole number"),
        ("int", 3, np.inf, r"below 2\^53"),
        ("int[4]", -8, 8, r"from -2\^3 to below 2\^3"),
        ("uint", 0, -1, "a whole number from 0 up"),
        ("uint[4]", 15, 16, r"below 2\^4"),
        ("bool", 1, 2, "0, 1, true or false"),
    ],
)
def test_an_input_keeps_to_its_declared_type(declared, good, bad, rule):
    program = qvmap.compile(HEADER + f"input float t; input {declared} n; qubit q; ry(t * n) q;")
    assert_allclose(program.expval([0.1, good], "Z0"), [[np.cos(0.1 * good)]])
    with pytest.raises(qvmap.InputError, match=rf"'n' is .* \(index 1\), but must be {rule}"):
        program.probs({"t": 0.1, "n": [good, bad]})
