"""The ranks of a machine divide its GPUs. The mock driver has three."""

from helpers import command, entangling_circuit, qrun, run_tests
from launch import expect_one_process_s_bytes, mpirun, profile_of, running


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
    job = [entangling_circuit(4), "--sweep=a=0:3:3000", "--format=json", "--resume=kept"]
    expected = qrun(*job, "--device=cuda").stdout
    held = command(*job, "--device=cuda", "--memory-limit=64K")
    with running(held, lambda process: process.stdout.read(1000)) as process:
        process.kill()
    assert "from cuda to cpu" in qrun(*job, "--device=cpu", status=1).said
    done = mpirun(2, *job, "--profile=json")
    assert done.stdout == expected
    assert 0 < profile_of(done)["resumed_rows"] < 3000
    assert [rank["gpus"] for rank in profile_of(done)["ranks"]] == [[0], [1]]


def test_a_limit_that_chose_another_method_is_asked_for():
    """The state vector's kernel needs more than this limit, so `auto` contracts."""
    job = [entangling_circuit(4), "--sweep=a=0:3:3000", "--format=json", "--device=cuda"]
    held = command(*job, "--resume=kept", "--memory-limit=32K")
    with running(held, lambda process: process.stdout.read(1000)) as process:
        process.kill()
    assert "under --memory-limit 32768" in qrun(*job, "--resume=kept", status=1).said


run_tests(globals())
