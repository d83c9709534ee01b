"""--device cuda gives what the CPU gives, and the profile says what the GPU did."""

import json
import subprocess
from pathlib import Path

import numpy as np
from helpers import (
    command,
    entangling_circuit,
    expect_close,
    expect_error,
    probabilities,
    product_probabilities,
    qrun,
    run_tests,
    traced,
    write_circuit,
)

BATCH = """
func.func private @circuit(%row: tensor<f64>) -> tensor<2xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 1} : () -> ()
  %angle = "qv.element"(%row) {index = 0} : (tensor<f64>) -> f64
  "qv.ry"(%angle) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> tensor<2xf64>
  return %probs : tensor<2xf64>
}
func.func @main(%angles: tensor<5xf64>) -> tensor<5x2xf64> {
  %empty = tensor.empty() : tensor<5x2xf64>
  %probs = "qv.batch"(%angles, %empty) {callee = @circuit, axes = [array<i32: 0>, array<i32: 0>]}
      : (tensor<5xf64>, tensor<5x2xf64>) -> tensor<5x2xf64>
  return %probs : tensor<5x2xf64>
}"""


def run(*arguments):
    profile = json.loads(qrun(*arguments, "-o", "result.npy", "--profile=json").said)
    return np.load("result.npy"), profile


def sweep():
    return [entangling_circuit(6), "--sweep=a=0:3:1001"]


def test_a_circuit_gives_what_the_cpu_gives():
    for flags, tolerance in (([], 1e-13), (["--qubits=4,1"], 1e-13), (["--precision=f32"], 1e-5)):
        expected = probabilities(*sweep(), *flags, "--device=cpu")
        found, profile = run(*sweep(), *flags, "--device=cuda")
        expect_close(found, expected, tolerance)
        assert (profile["device"], profile["gpu"]["rows"]) == ("cuda", 1001)
        assert profile["gpu"]["download"]["bytes"] == found.nbytes


def test_observables_gradients_and_states_are_the_cpu_s():
    np.save("states.npy", np.random.default_rng(1).normal(size=(201, 4)))
    job = [entangling_circuit(6), "--sweep=a=0:3:201", "--initial-state=states.npy", "--normalize"]
    job += ["--initial-qubits=4,1", "--memory-limit=256K"]
    observables = ["--expval=Z0 X5", "--variance=Y2 + Z3"]
    for flags in (["--state"], observables, [*observables, "--grad"]):
        found, profile = run(*job, *flags, "--device=cuda")
        expect_close(found, probabilities(*job, *flags, "--device=cpu"), 1e-12)
        assert profile["gpu"]["rows"] == 201


def test_chunks_and_gpus_change_no_shot():
    job = [entangling_circuit(6), "--sweep=a=0:3:101", "--shots=500", "--seed=4"]
    expected = probabilities(*job, "--device=cuda")
    found, profile = run(*job, "--device=cuda:all", "--memory-limit=256K")
    assert (found == expected).all()
    assert profile["runs"] > 1
    exact = probabilities(*job[:2], "--device=cpu")
    expect_close([np.bincount(row, minlength=64) / 500 for row in found], exact, 0.12)


def test_chunks_gpus_and_waiting_change_no_bit():
    expected = probabilities(*sweep(), "--device=cuda")
    for flags, cards in (
        (["--device=cuda:1", "--sync"], [1]),
        (["--device=cuda:all"], [0, 1, 2]),
    ):
        found, profile = run(*sweep(), *flags, "--memory-limit=256K")
        assert (found == expected).all()
        assert [card["number"] for card in profile["gpu"]["cards"]] == cards


def test_chunks_stream_through_pinned_memory_and_the_stages_are_the_gpu_s():
    _, profile = run(*sweep(), "--device=cuda", "--memory-limit=256K")
    gpu, seconds = profile["gpu"], profile["seconds"]
    assert gpu["cold"]["runs"] + gpu["warm"]["runs"] == profile["runs"] > 2
    assert gpu["warm"]["runs"] > 0
    # Into ordinary memory, each chunk would come in several pieces.
    assert gpu["download"]["copies"] == gpu["chunks"]
    assert abs(seconds["transfer"] - gpu["upload"]["seconds"] - gpu["download"]["seconds"]) < 1e-8
    assert min(seconds["transfer"], seconds["compute"], gpu["download"]["gigabytes_per_second"]) > 0
    assert seconds["wait"] >= gpu["start"]["wait_seconds"]
    assert min(seconds.values()) >= 0


def test_text_is_written_while_the_gpu_works():
    text = qrun(*sweep(), "--device=cuda", "--memory-limit=256K", "--format=csv").stdout
    rows = np.loadtxt(text.splitlines()[1:], delimiter=",")
    assert (rows[:, 1:] == probabilities(*sweep(), "--device=cuda")).all()


def test_a_function_runs_its_batches_there():
    Path("batch.mlir").write_text(BATCH)
    angles = np.linspace(0.1, 3, 5)
    np.save("angles.npy", angles)
    found, profile = run("batch.mlir", "--arg=angles.npy", "--device=cuda:1")
    expect_close(found, product_probabilities(angles[:, None]))
    assert (profile["device"], profile["gpu"]["rows"]) == ("cuda", 5)
    assert run("batch.mlir", "--arg=angles.npy")[1]["device"] == "cpu"


def test_a_bad_angle_is_traced_to_its_row_in_a_later_chunk():
    circuit = write_circuit("input float a; qubit[6] q; h q; ry(1 / a) q;")
    job = [circuit, "--sweep=a=-900:100:1001", "--device=cuda", "--memory-limit=256K"]
    expect_error("row 901 (index 900), where a = 0", *job)


def test_a_state_beyond_the_limit_is_refused():
    job = [entangling_circuit(24), "--set=a=1", "--device=cuda", "--memory-limit=16M"]
    expect_error("--memory-limit sets the limit", *job)


def test_auto_leaves_the_gpu_alone_for_little_work():
    _, profile = run(*sweep())
    assert profile["device"] == "cpu"
    assert "gpu" not in profile


def test_auto_counts_all_rows_and_not_the_first_chunk():
    """The sweep would never end, so the devices are told apart by their last digits."""

    def first_rows(device):
        job = [entangling_circuit(8), "--sweep=a=1:1e9:1e12", "--qubits=3,7", "--threads=1"]
        flags = ["--format=csv", "--memory-limit=128K", "--device", device]
        with subprocess.Popen(command(*job, *flags), stdout=subprocess.PIPE) as process:
            return [process.stdout.readline() for _ in range(50)]

    assert first_rows("auto") == first_rows("cuda") != first_rows("cpu")


def test_the_trace_has_the_gpu_s_tracks():
    tracks = traced(*sweep(), "--device=cuda", "-o", "/dev/null")
    assert "compile" in tracks["main thread"]
    assert any("GPU" in name for name in tracks)


run_tests(globals())
