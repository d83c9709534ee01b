import copy
import pickle

import numpy as np
import pytest
import qvmap
from numpy.testing import assert_allclose, assert_array_equal
from plain_simulator import PAIR, pair_probs, random_states

HEADER = 'include "stdgates.inc";'


def test_text_and_paths_compile_alike(tmp_path, table):
    (tmp_path / "body.inc").write_text(PAIR)
    path = tmp_path / "pair.qasm"
    path.write_text('include "body.inc";')
    before = qvmap.counters().compiles
    for source in (PAIR, path, str(path)):
        assert_allclose(qvmap.compile(source).probs(table), pair_probs(table), atol=1e-15)
    assert qvmap.counters().compiles == before + 3
    with pytest.raises(FileNotFoundError, match="source: "):
        qvmap.compile(str(tmp_path / "missing.qasm"))


def test_a_compile_error_shows_its_place(tmp_path):
    path = tmp_path / "bad.qasm"
    path.write_text("qubit q;\n  foo q;\n")
    with pytest.raises(qvmap.CompileError) as caught:
        qvmap.compile(path)
    first, line, caret = str(caught.value).splitlines()[:3]
    assert first.startswith(f"{path}:2:3: error: ") and "foo" in first
    assert (line, caret) == ("  foo q;", "  ^")


@pytest.mark.parametrize(
    "option",
    [
        {"device": "gpu"},
        {"device": "cuda:64"},
        {"precision": "f16"},
        {"threads": 0},
        {"threads": 1.5},
        {"memory_limit": "much"},
        {"bit_order": "big"},
    ],
)
def test_a_wrong_option_is_named(option):
    with pytest.raises(qvmap.InputError, match=f"^{next(iter(option))}: expected"):
        qvmap.compile(PAIR, **option)
    with pytest.raises(qvmap.InputError, match=f"^{next(iter(option))}: expected"):
        qvmap.check_options(**option)


def test_a_missing_device_and_a_state_too_large_have_their_classes():
    with pytest.raises(qvmap.DeviceError):
        qvmap.compile(PAIR, "cuda:63")
    program = qvmap.compile(HEADER + "qubit[20] q; h q;", "cpu", memory_limit="1M")
    with pytest.raises(MemoryError, match="MiB"):
        program.state()


def test_names_are_listed_in_order():
    program = qvmap.compile(
        HEADER + "input array[float, 2] θ; input int n; qubit a; qubit[2] b; bit[2] c; bit d;"
        "rx(θ[0] + θ[1] * n) a; c[1] = measure a; d = measure b[0];"
    )
    assert program.inputs == ("θ[0]", "θ[1]", "n")
    assert program.qubits == ("a", "b[0]", "b[1]")
    assert program.bits == ("c[0]", "c[1]", "d")
    assert program.result_bits == ("c[1]", "d")
    assert program.columns(["n", "θ"]) == (2, 0, 1)
    with pytest.warns(qvmap.CompileWarning, match=r"c\[0\] is never written") as warned:
        assert_allclose(program.probs([np.pi, 0, 0], outcomes=["0 10", "00"]), [[1, 0]], atol=1e-15)
    assert warned[0].filename == __file__


def test_qubits_outcomes_and_bit_order(pair, table):
    full = pair_probs(table)
    turned = full[:, [0, 2, 1, 3]]
    assert_allclose(pair.probs(table, bit_order="msb"), turned)
    assert_allclose(qvmap.compile(PAIR, bit_order="msb").probs(table), turned)
    assert_allclose(pair.probs(table, qubits=[1, 0]), turned)
    assert_allclose(pair.probs(table, qubits=1), full.reshape(5, 2, 2).sum(2))
    assert_allclose(pair.probs(table, qubits=[]), np.ones((5, 1)))
    assert_allclose(pair.probs(table, outcomes=["01", 2]), full[:, [1, 2]])
    assert_allclose(pair.probs(table, outcomes=1, bit_order="msb"), turned[:, [1]])
    assert_allclose(pair.probs(table, qubits=[1, 0], outcomes="01"), turned[:, [1]])


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"qubits": [2]}, "qubits: there is no qubit 2; the circuit has 2 qubits"),
        ({"qubits": [0, 0]}, "qubits: qubit 0 is listed twice"),
        ({"qubits": "q"}, "qubits: expected the numbers of qubits"),
        ({"outcomes": "011"}, "outcomes: '011' has 3 bits, but the result has 2"),
        ({"outcomes": "0x"}, "outcomes: expected only 0 and 1"),
        ({"outcomes": [4]}, r"outcomes: expected a number below 2\^2"),
        ({"outcomes": [1, "01"]}, "outcomes: '01' is listed twice"),
        ({"outcomes": []}, "outcomes: expected at least one"),
        ({"shots": 0}, "shots: expected 1 to"),
        ({"shots": 5, "seed": -1}, "seed: expected 0 to"),
        ({"initial_state": np.ones(3)}, r"initial_state: expected the shape \(rows, 4\) or \(4,\)"),
        ({"initial_state": np.eye(2, 4)}, "initial_state: expected 5 rows, as table has"),
        ({"initial_state": np.eye(5, 4)}, r"initial_state: expected the norm 1, not 0, in row 5 "),
        ({"initial_state": [np.nan, 0, 0, 0]}, "initial_state: expected the norm 1, not nan"),
    ],
)
def test_a_wrong_argument_is_named(pair, table, option, message):
    with pytest.raises(qvmap.InputError, match=f"^{message}"):
        pair.probs(table, **option)


def test_numpys_scalars_stand_for_numbers(pair, table):
    one = np.array(1)
    assert_allclose(pair.probs(table, qubits=one, outcomes=one), np.sin(table[:, 1:] / 2) ** 2)
    assert_allclose(pair.grad(table, "Z1", wrt=one)[:, 0], -np.sin(table[:, 1:]))


def test_physical_qubits_go_by_their_numbers():
    program = qvmap.compile(HEADER + "h $3; x $90;")
    assert_allclose(program.probs(qubits=[90]), [[0, 1]])
    observables = ["Z90", qvmap.PauliSum([(2, "X3 Z90")]), qvmap.Hermitian(np.diag([0, 5]), 90)]
    assert_allclose(program.expval(None, observables), [[-1, -2, 5]])
    with pytest.raises(qvmap.InputError, match=r"no qubit \$1; .* \$3 and \$90"):
        program.probs(qubits=[1])


def test_single_precision(table):
    program = qvmap.compile(PAIR, precision="f32")
    probs, state = program.probs(table), program.state(table)
    assert (probs.dtype, state.dtype) == (np.float32, np.complex64)
    assert_allclose(probs, pair_probs(table), atol=1e-6)
    assert_allclose(abs(state) ** 2, probs, atol=1e-6)


@pytest.mark.parametrize("bit_order", ["lsb", "msb"])
def test_a_state_can_start_another_run(pair, table, bit_order):
    half = pair.state(table, bit_order=bit_order)
    whole = pair.state(table, bit_order=bit_order, initial_state=half)
    assert_allclose(whole, pair.state(2 * table, bit_order=bit_order), atol=1e-14)


def test_an_initial_state_is_shared_real_or_of_some_qubits(pair, table, rng):
    flipped = pair.expval(table, ["Z0", "Z1"], initial_state=[0, 1, 0, 0])
    assert_allclose(flipped, np.cos(table) * [-1, 1], atol=1e-14)
    states = random_states(rng, 3, 4)
    assert_allclose(pair.probs([0, 0], initial_state=states), abs(states) ** 2)
    function = pair.prepare(qvmap.Expval("Z0", "Z1"), initial_state=[1])
    assert_allclose(function(table, [0, 1 + 0j])[0], np.cos(table) * [1, -1], atol=1e-14)


def test_a_row_that_is_not_finite_is_named(pair, table):
    table[3] = 0.5, np.nan
    message = r"^<string>:1:\d+: error: .* in row 4 \(index 3\), where b = nan and a = 0.5$"
    with pytest.raises(qvmap.InputError, match=message) as caught:
        pair.probs({"b": table[:, 1], "a": 0.5})
    assert caught.value.row == 3
    assert_allclose(pair.probs(table[:3]), pair_probs(table[:3]))


def test_a_dynamic_circuit_is_exact(table):
    program = qvmap.compile(
        PAIR + "bit[2] c; c[0] = measure q[0]; if (c[0]) x q[1];c[1] = measure q[1]; reset q[0];"
    )
    assert_allclose(program.probs(table), pair_probs(table)[:, [0, 3, 2, 1]], atol=1e-14)
    assert_allclose(program.expval(table, "Z0"), np.ones((5, 1)))


def test_one_simulation_gives_several_results(pair, table):
    wanted = [qvmap.Probs([1]), qvmap.Expval("Z0", "Z1"), qvmap.State(), qvmap.Variance("Z0")]
    function = pair.prepare(wanted)
    assert function.shapes == ((2,), (2,), (4,), (1,))
    assert function.dtypes == ("float64", "float64", "complex128", "float64")
    before = qvmap.counters()
    probs, means, state, variance = function(table[:, :1], 0.25)
    assert qvmap.counters() - before == qvmap.Counters(runs=1)
    table[:, 1] = 0.25
    assert_allclose(probs, [[np.cos(0.125) ** 2, np.sin(0.125) ** 2]] * 5)
    assert_allclose(means, np.cos(table))
    assert_allclose(abs(state) ** 2, pair_probs(table))
    assert_allclose(variance, np.sin(table[:, :1]) ** 2)
    assert_allclose(function([0.5, 0.25], rows=3)[1], np.cos([[0.5, 0.25]] * 3))


def test_a_function_names_what_it_lacks(pair, table):
    function = pair.prepare(qvmap.Probs())
    with pytest.raises(qvmap.InputError, match=r"2 columns in all, not 2 \+ 1; a row is a and b"):
        function(table, 1.0)
    with pytest.raises(qvmap.InputError, match=r"arrays\[1\]: expected 5 rows, as arrays\[0\] has"):
        function(table[:, :1], table[:3, 1:])
    with pytest.raises(TypeError, match=r"arrays\[0\]: expected real numbers"):
        function([1j])
    with pytest.raises(qvmap.InputError, match="cotangents: only"):
        function(table, cotangents=[table])
    with pytest.raises(TypeError, match="measurements: expected Probs"):
        pair.prepare(["Z0"])
    with pytest.raises(qvmap.InputError, match="must be the only one"):
        pair.prepare([qvmap.Probs(outcomes="00"), qvmap.State()])
    with pytest.raises(qvmap.InputError, match="shots: Samples need"):
        pair.prepare(qvmap.Samples())


def test_programs_and_functions_can_be_pickled(table):
    circuit = qvmap.Circuit(2)
    circuit.prepare([1], [0, 1])
    circuit.ry(circuit.input("a") + circuit.input("b"), 0)
    for source in (PAIR, circuit):
        program = qvmap.compile(source, precision="f32")
        function = program.prepare([qvmap.Expval(qvmap.PauliSum([(2, "Z0")])), qvmap.Probs(1)])
        assert_array_equal(pickle.loads(pickle.dumps(program)).probs(table), program.probs(table))
        assert_array_equal(np.hstack(copy.deepcopy(function)(table)), np.hstack(function(table)))
