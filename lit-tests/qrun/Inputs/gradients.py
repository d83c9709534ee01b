"""--grad gives what differences of dense matrices give, beside the values."""

import numpy as np
from helpers import (
    MIXED,
    TWO,
    as_csv,
    as_json,
    expect_close,
    expect_error,
    mixed_expval,
    pauli,
    probabilities,
    qrun,
    run_tests,
    write_circuit,
)

OBSERVABLES = ["--expval=Z0 X2", "--expval=Y1 - 2*Z2"]


def job():
    return [write_circuit(MIXED), "--sweep=a=0.2:2:4", "--set=b=0.7"]


def slopes(function):
    """By a and b, in each row."""
    steps = 1e-5 * np.eye(2)
    rows = [np.array([a, 0.7]) for a in np.linspace(0.2, 2, 4)]
    return np.array([[(function(*x + h) - function(*x - h)) / 2e-5 for h in steps] for x in rows])


def expected(*matrices):
    return np.stack([slopes(lambda a, b, m=m: mixed_expval(m, a, b)) for m in matrices], axis=1)


def test_the_array_is_rows_by_observables_by_inputs():
    wanted = expected(pauli("XIZ"), pauli("IYI") - 2 * pauli("ZII"))
    expect_close(probabilities(*job(), *OBSERVABLES, "--grad"), wanted, 1e-8)
    single = probabilities(*job(), *OBSERVABLES, "--grad=b", "--precision=f32")
    assert single.dtype == np.float32
    expect_close(single, wanted[:, :, 1:], 1e-5)


def test_variances_and_probabilities_have_derivatives_too():
    wanted = slopes(lambda a, b: 1 - mixed_expval(pauli("IIZ"), a, b) ** 2)
    expect_close(probabilities(*job(), "--variance=Z0", "--grad")[:, 0], wanted, 1e-8)
    projectors = [np.diag(np.eye(8)[outcome]) for outcome in (6, 1)]
    found = probabilities(*job(), "--outcome=110", "--outcome=001", "--grad")
    expect_close(found, expected(*projectors), 1e-8)
    row = as_json(*job(), "--outcome=110", "--grad=a")["rows"][1]
    assert list(row) == ["inputs", "probabilities", "gradients"]
    expect_close(row["gradients"]["110"]["a"], found[1, 0, 0])


def test_an_angle_that_is_rounded_or_reduced_keeps_its_derivative():
    uses = {"t": 1, "-t": -1, "t / 2": 0.5, "3 * t": 3, "t + t": 2, "0.5 * t": 0.5}
    gates = "".join(f"ry({use}) q[{i}];" for i, use in enumerate(uses))
    flags = [f"--expval={letter}{i}" for letter in "ZX" for i in range(len(uses))]
    for kind in ("angle", "angle[8]", "angle[32]"):
        circuit = write_circuit(f"input {kind} t; qubit[{len(uses)}] q; {gates}")
        run = [circuit, "--sweep=t=-1:7:9", *flags]
        cosines, sines = np.hsplit(probabilities(*run), 2)
        factors = np.array(list(uses.values()))
        wanted = np.hstack([-sines * factors, cosines * factors])
        expect_close(probabilities(*run, "--grad")[:, :, 0], wanted)


def test_text_has_the_values_beside_the_gradients():
    values = probabilities(*job(), *OBSERVABLES)
    gradients = probabilities(*job(), *OBSERVABLES, "--grad")
    names = ["expval(Z0 X2)", "expval(Y1 - 2*Z2)"]
    header, rows = as_csv(*job(), *OBSERVABLES, "--grad")
    assert header == ["a", "b", *names, *(f"d({n})/d({x})" for n in names for x in "ab")]
    cells = np.array(rows, dtype=float)
    expect_close(cells[:, 2:4], values)
    assert (cells[:, 4:] == gradients.reshape(4, 4)).all()
    row = as_json(*job(), *OBSERVABLES, "--grad")["rows"][3]
    assert list(row["values"].values()) == list(cells[3, 2:4])
    assert [[row["gradients"][n][x] for x in "ab"] for n in names] == gradients[3].tolist()
    shown = qrun(TWO, "--set=a=pi/6", "--set=b=0", "--expval=Z0", "--grad=a").stdout.decode()
    assert shown.endswith(" 0.86602540\n  d(expval(Z0))/d(a)  -0.50000000\n"), shown
    assert qrun(*job(), *OBSERVABLES, "--grad").stdout.count(b"d(expval(Y1 - 2*Z2))/d(b)") == 4


def test_names_choose_arrays_and_elements_in_declaration_order():
    circuit = write_circuit(
        """input float x; input array[float[64], 2, 2] w; input float _θ_0_; qubit q;
        ry(x + 2 * w[0, 0] + 3 * w[0, 1] + 4 * w[1, 0] + 5 * w[1, 1] + 6 * _θ_0_) q;"""
    )
    flags = [circuit, "--set=x=0", "--set=w=0,0,0,0", "--set=θ[0]=0", "--expval=X0"]
    expect_close(probabilities(*flags, "--grad=w"), [[[2, 3, 4, 5]]])
    expect_close(probabilities(*flags, "--grad=θ[0], w[0,1],x"), [[[1, 3, 6]]])
    assert "in declaration order, with 'x' first" in qrun(*flags, "--grad=w,x").said
    expect_error("--grad: unknown input 'gamma'", *flags, "--grad=gamma")
    expect_error("is listed twice", *flags, "--grad=w,w[1,1]")
    expect_error("has no inputs", write_circuit("qubit q;"), "--expval=Z0", "--grad")


def test_a_slope_that_does_not_exist_reads_back_from_json():
    flags = [write_circuit("input float a; qubit q; ry(1 + sqrt(a)) q;"), "--set=a=0", "--grad"]
    (row,) = as_json(*flags, "--expval=Z0")["rows"]
    assert not np.isfinite(row["gradients"]["expval(Z0)"]["a"])
    expect_close(row["values"]["expval(Z0)"], np.cos(1))


def test_rows_of_initial_states_stream_in_chunks():
    angles = np.linspace(0, 3, 2000)
    np.save("s.npy", np.column_stack([np.cos(angles / 2), np.sin(angles / 2)]))
    flags = ["--initial-state=s.npy", "--initial-qubits=0", "--expval=Z0", "--grad"]
    found = probabilities(TWO, "--set=a=1", "--set=b=2", *flags, "--memory-limit=96K")
    expect_close(found[:, 0], np.column_stack([-np.sin(angles + 1), 0 * angles]))


run_tests(globals())
