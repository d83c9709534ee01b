"""The ranks of a machine divide its GPUs. The mock driver has three."""

from helpers import command, entangling_circuit, qrun, run_tests
from launch import expect_one_process_s_bytes, has_saved, mpirun, profile_of, running


def gpus_of(ranks, device):
    job = [entangling_circuit(4), "--sweep=a=0:3:101", f"--device={device}", "-o", "out.npy"]
    return [rank["gpus"] for rank in expect_one_process_s_bytes(ranks, *job)["ranks"]]


def test_each_takes_one_and_they_share_if_there_are_too_few():
    assert gpus_of(4, "cuda") == [[0], [1], [2], [0]]


def test_those_that_are_named_are_dealt_out():
    assert gpus_of(2, "cuda:all") == [[0, 2], [1]]


def test_a_rank_without_one_is_named():
    ranks = [([], []), (["QVMAP_MOCK_GPUS=0"], [])]
    said = mpirun(ranks, entangling_circuit(4), "--set=a=1", "--device=cuda", status=1).said
    assert "error: rank 1 on " in said
    assert "the CUDA driver finds no GPU" in said


def test_auto_resumes_on_the_device_that_the_run_began_on():
    job = [entangling_circuit(4), "--sweep=a=0:3:600", "--format=json", "--resume=kept"]
    expected = qrun(*job, "--device=cuda").stdout
    held = command(*job, "--device=cuda", "--memory-limit=32K")
    with running(held, has_saved("kept")) as process:
        process.stdout.close()
        process.wait()
    assert "from cuda to cpu" in qrun(*job, "--device=cpu", status=1).said
    done = mpirun(2, *job, "--profile=json")
    assert done.stdout == expected
    assert 0 < profile_of(done)["resumed_rows"] < 600
    assert [rank["gpus"] for rank in profile_of(done)["ranks"]] == [[0], [1]]


run_tests(globals())
