"""--state gives the amplitudes, and --initial-state starts rows from them."""

from pathlib import Path

import numpy as np
from helpers import (
    MIXED,
    as_csv,
    as_json,
    expect_close,
    expect_error,
    mixed_unitary,
    probabilities,
    qrun,
    run_tests,
    write_circuit,
)

REVERSED = [0, 4, 2, 6, 1, 5, 3, 7]


def random_states(count, size=8):
    states = np.random.default_rng(count).normal(size=(count, size, 2)) @ [1, 1j]
    return states / np.linalg.norm(states, axis=1, keepdims=True)


def job(*flags):
    return [write_circuit(MIXED), "--set=b=0.4", "--state", *flags]


def evolved(angles, states):
    return np.array([mixed_unitary(a, 0.4) @ s for a, s in zip(angles, states, strict=True)])


def test_the_state_has_its_phase_in_either_bit_order_and_precision():
    wanted = evolved([1, 2], np.eye(8)[[0, 0]])
    expect_close(probabilities(*job("--sweep=a=1:2:2")), wanted)
    single = probabilities(*job("--sweep=a=1:2:2", "--bit-order=msb", "--precision=f32"))
    assert single.dtype == np.complex64
    expect_close(single, wanted[:, REVERSED], 1e-6)


def test_text_holds_the_amplitudes_exactly_and_starts_another_run():
    sweep = job("--sweep=a=1:2:3")
    array = probabilities(*sweep)
    header, rows = as_csv(*sweep)
    assert header[:5] == ["a", "b", "re(000)", "im(000)", "re(001)"]
    assert (np.array(rows, dtype=float)[:, 2:] == array.view(float)).all()
    assert complex(*as_json(*sweep)["rows"][2]["amplitudes"]["110"]) == array[2, 6]
    qrun(*sweep, "-o", "out.csv")
    again = probabilities(*sweep, "--initial-state=out.csv")
    expect_close(again, evolved([1, 1.5, 2], array))
    shown = qrun(write_circuit("qubit q; h q; s q;"), "--state").stdout.decode()
    assert "  1   0.000000+0.707107j  0.500000  " in shown


def test_states_join_rows_tables_and_sweeps():
    states = random_states(3)
    np.save("three.npy", states)
    np.save("one.npy", states[0])
    np.save("a.npy", [1.0, 2, 3])
    three = "--initial-state=three.npy"
    for flags, angles, chosen in (
        (["--sweep=a=1:3:3", "--initial-state=one.npy"], [1, 2, 3], [0, 0, 0]),
        (["--sweep=a=1:3:3", three], [1, 2, 3], [0, 1, 2]),
        (["--set=a=1", three], [1, 1, 1], [0, 1, 2]),
        (["--sweep=a=1:2:2", three, "--each-state"], [1, 1, 1, 2, 2, 2], [0, 1, 2] * 2),
        ([three, "--each-state", "--params=a.npy"], [1, 2, 3] * 3, np.repeat([0, 1, 2], 3)),
    ):
        expect_close(probabilities(*job(*flags)), evolved(angles, states[chosen]))
    header, rows = as_csv(write_circuit(MIXED), "--params=a.npy", "--sweep=b=0:1:2", three)
    assert header[:3] == ["a", "b", "initial_state"]
    assert [row[2] for row in rows] == list("001122")
    expect_error("3 states for 2 rows; give one state, or", *job("--sweep=a=1:2:2", three))


def test_chunks_change_no_bit():
    np.save("s.npy", np.asfortranarray(random_states(700)))
    state, sweep = ["--initial-state=s.npy", "--each-state"], ["--sweep=a=1:2:3"]
    wanted = np.array([random_states(700) @ mixed_unitary(a, 0.4).T for a in (1, 1.5, 2)])
    for flags, order in ((sweep + state, (0, 1, 2)), (state + sweep, (1, 0, 2))):
        whole = probabilities(*job(*flags))
        expect_close(whole, wanted.transpose(order).reshape(-1, 8))
        assert (probabilities(*job(*flags), "--memory-limit=100K") == whole).all()


def test_a_state_may_be_of_some_qubits_and_in_either_bit_order():
    (state,) = random_states(1, 4)
    np.save("s.npy", state)
    flags = [write_circuit("qubit[3] q;"), "--state", "--initial-state=s.npy"]
    for more, places in (([], [0, 4, 2, 6]), (["--bit-order=msb"], [0, 2, 1, 3])):
        found = probabilities(*flags, "--initial-qubits=2,1", *more)
        expect_close(found[0, places], state)
    expect_error("circuit has 3 qubits, which take 2^3; list its 2 qubits in --initial-", *flags)


def test_real_arrays_and_text_are_read_and_normalised():
    circuit = [write_circuit("qubit q;"), "--state", "--normalize"]
    np.save("int.npy", np.array([[3, 4], [0, -2]], dtype=np.int8))
    np.save("huge.npy", [3e300, 4e300])
    np.savetxt("column.txt", [3, 4j])
    Path("sheet.csv").write_text("Amplitudes\r\nx;y\r\n1,5;2\r\n\r\n0;-1\r\n", "utf-16")
    Path("typed.txt").write_text("# one\n3, 0 + 4i")
    Path("parts.csv").write_text("Real,Imag\n3,0\n0,4")
    for name, wanted in (
        ("parts.csv", [[0.6, 0.8j]]),
        ("int.npy", [[0.6, 0.8], [0, -1]]),
        ("huge.npy", [[0.6, 0.8]]),
        ("column.txt", [[0.6, 0.8j]]),
        ("sheet.csv", [[0.6, 0.8], [0, -1]]),
        ("typed.txt", [[0.6, 0.8j]]),
    ):
        expect_close(probabilities(*circuit, "--initial-state", name), wanted)
    Path("labels.csv").write_text("00,01,10,11\n0,3,0,4")
    found = probabilities(write_circuit("qubit[2] q;"), *circuit[1:], "--initial-state=labels.csv")
    expect_close(found, [[0, 0.6, 0, 0.8]])


def test_a_bad_state_is_named_and_the_output_is_spared():
    Path("out.npy").write_text("old")
    circuit = [write_circuit("qubit q;"), "-o", "out.npy", "--initial-state"]
    for rows, text in (
        ("1,0\n1,1", "state in row 2 (index 1) has the norm 1.41421356, not 1; --normalize"),
        ("1,0\n0,0", "row 2 (index 1) is all zeros"),
        ("1,nan", "amplitude 1 of the state in row 1 (index 0) is nan"),
        ("1,0\n0,x", "s.csv:2:3: error: 'x' is not an amplitude"),
        ("1x,0y\n0,1", "s.csv:1:1: error: '1x' is not an amplitude"),
        ("1,0\n0,1,0", "s.csv:2:1: error: this row has 3 cells, but the first has 2"),
        ("1,0,0\n0,1,0", "may need transposing"),
        ("im(0),re(0),re(1),im(1)\n1,0,0,0", "s.csv:1:1: error: column 'im(0)' is out of place"),
        ("a1,a0\n1,0", "s.csv:1:4: error: column 'a0' is out of place"),
        ("|1>,|0>\n1,0", "s.csv:1:5: error: column '|0>' is out of place"),
        ("00,10,01,11\n1,0,0,0", "s.csv:1:7: error: column '01' is out of place"),
        ("im,re\n1,0\n0,0", "s.csv:1:1: error: column 'im' is out of place"),
        ("0,1,2,3\n1,0,0,0", "if it is the header of pandas"),
        ("", "the file holds no state"),
    ):
        Path("s.csv").write_text(rows)
        expect_error(text, *circuit, "s.csv")
    np.save("cube.npy", np.ones((2, 2, 2)))
    expect_error("the array has 3 dimensions", *circuit, "cube.npy")
    assert Path("out.npy").read_text() == "old"


run_tests(globals())
