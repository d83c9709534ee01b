"""Several ranks give the bytes of one process."""

import os
import shutil
from pathlib import Path

import numpy as np
from helpers import (
    MIXED,
    command,
    entangling_circuit,
    expect_close,
    identity,
    probabilities,
    qrun,
    run_tests,
    sliced_job,
    write_circuit,
)
from launch import expect_one_process_s_bytes, has_saved, mpirun, profile_of, running

DYNAMIC = """input float a; qubit[3] q; bit[4] c; ry(a) q[0]; cx q[0], q[1]; c[0] = measure q[0];
if (c[0]) { rx(2 * a) q[2]; } reset q[0]; h q[0]; c[1] = measure q[0]; c[2] = measure q[2];"""
# The window is a small part of the rows, and goes round many times.
TIGHT = "--memory-limit=400K"


def expect_dealt(ranks, *arguments, **options):
    profile = expect_one_process_s_bytes(ranks, *arguments, **options)
    rows = [rank["rows"] for rank in profile["ranks"]]
    assert (profile["shared"], sum(rows)) == ("rows", profile["rows"]), profile
    assert min(rows) > 0, rows
    return profile


def test_probabilities_and_a_share_of_the_cores():
    job = [entangling_circuit(8), "--sweep=a=0:3:2003", "--bit-order=msb", "--qubits=7,0,2,3,4,5"]
    profile = expect_dealt(4, *job, TIGHT, "-o", "out.npy")
    assert profile["rows"] > 2 * profile["chunk_rows"]
    threads = [rank["threads"] for rank in profile["ranks"]]
    assert sum(threads) <= max(len(os.sched_getaffinity(0)), 4), threads


def test_gradients_and_a_plot_from_a_table_on_standard_input():
    table = "b,unused\n" + "".join(f"{i / 7},0\n" for i in range(30))
    np.save("h.npy", np.array([[1, 2j], [-2j, 0]]))
    job = [write_circuit(MIXED), "--params=-", "--sweep=a=0:3:40", "--expval=0.5*Z0 X1 - Y2"]
    job += ["--variance=h.npy:1", "--grad=b", "--plot=out.svg", "-o", "out.csv"]
    expect_dealt(2, *job, input=table.encode())


def test_shots_of_a_dynamic_circuit_with_one_copy_of_its_warning():
    job = [write_circuit(DYNAMIC), "--sweep=a=0:3:501", "--shots=50", "--seed=5"]
    expect_dealt(4, *job, "-o", "out.json")


def test_an_array_on_standard_output_from_a_state_for_each_row():
    np.save("states.npy", np.random.default_rng(1).normal(size=(3001, 4)))
    job = [write_circuit(MIXED), "--sweep=a=0:3:3001", "--set=b=1", "--initial-state=states.npy"]
    job += ["--initial-qubits=2,0", "--normalize", "--state", "--precision=f32", TIGHT]
    expect_dealt(2, *job, "--format=npy")


def test_bars_from_one_state_for_all_rows_and_a_circuit_on_standard_input():
    np.save("state.npy", np.array([0.6, 0.8j]))
    circuit = Path(write_circuit(MIXED)).read_bytes()
    job = ["-", "--sweep=a=0:3:300", "--set=b=1", "--initial-state=state.npy", "--initial-qubits=1"]
    expect_dealt(2, *job, "--outcome=011", "--outcome=100", input=circuit)


def test_ranks_print_every_kind_of_text_as_one_process_does():
    job = [write_circuit(MIXED), "--sweep=a=0:3:301", "--set=b=1"]
    for flags in (
        ["--expval=Z0", "--expval=X1", "--grad=b,a", "--format=json"],
        ["--outcome=011", "--outcome=100", "--precision=f32", "--format=json"],
        ["--shots=20", "--seed=1", "--format=csv"],
    ):
        assert expect_dealt(2, *job, *flags, "-o", "out")["printed_rows"] == 301
    assert expect_dealt(2, *job, TIGHT, "--state", "-o", "out.csv")["printed_rows"] == 0


def test_fewer_rows_than_ranks():
    job = [entangling_circuit(4), "--sweep=a=1:2:2", "--amplitude=0101", "-o", "out.csv"]
    assert expect_one_process_s_bytes(3, *job)["rows"] == 2


def test_the_slices_of_a_few_rows():
    job = [*sliced_job(16, "256K"), "--sweep=a=1:2:2", "-o", "out.npy"]
    for ranks in (3, 4):
        profile = expect_one_process_s_bytes(ranks, *job)
        assert profile["shared"] == "slices", profile
        assert profile["slices"] >= ranks


def test_a_state_too_large_for_one_rank_is_split():
    job = [entangling_circuit(18), "--sweep=a=1:2:4", "--method=statevector", "--qubits=0,7,17"]
    expected = probabilities(*job)
    for ranks, limit in ((2, "--memory-limit=3M"), (4, "--memory-limit=2M")):
        qrun(*job, limit, status=1)
        profile = profile_of(mpirun(ranks, *job, limit, "-o", "out.npy", "--profile=json"))
        assert profile["shared"] == "state"
        expect_close(np.load("out.npy"), expected)


def test_many_rows_do_not_make_each_rank_compress_a_state_of_its_own():
    job = [entangling_circuit(18), "--sweep=a=1:2:2", "--method=statevector", "--qubits=0,7,17"]
    flags = ["--memory-limit=4M", "--compress=1e-3", "-o", "out.npy", "--profile=json"]
    profile = profile_of(mpirun(2, *job, *flags))
    assert (profile["shared"], profile["error_estimate"]) == ("state", 0), profile
    expect_close(np.load("out.npy"), probabilities(*job))


def test_a_function_runs_once():
    done = mpirun(2, identity((np.float64, ())), "--arg=2.5")
    assert done.stdout == qrun("same.mlir", "--arg=2.5").stdout
    assert done.said.count("rank 0 runs this function alone") == 1


def test_ranks_resume_what_one_process_began_with_its_fresh_seed():
    job = [entangling_circuit(6), "--sweep=a=0:3:4000", "--shots=40", "--format=json", TIGHT]
    with running(command(*job, "--resume=kept"), has_saved("kept", 20000)) as process:
        process.stdout.read(1)
        process.stdout.close()
        process.wait()
    shutil.copy("kept", "out.checkpoint")
    profile = profile_of(mpirun(3, *job, "-o", "out", "--resume", "--profile=json"))
    computed = sum(rank["rows"] for rank in profile["ranks"])
    assert 0 < computed == 4000 - profile["resumed_rows"] < 4000
    assert Path("out").read_bytes() == qrun(*job, f"--seed={profile['seed']}").stdout
    assert not Path("out.checkpoint").exists()


run_tests(globals())
