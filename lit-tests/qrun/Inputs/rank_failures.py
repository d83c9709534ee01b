"""A rank that fails or is killed ends the job, with one message and no output."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

from helpers import TWO, entangling_circuit, qrun, run_tests, sliced_job, write_circuit
from launch import files, has_saved, launch, mpirun, running


def expect_failure(ranks, *arguments, status=1):
    """What qrun says, without the launcher's remarks."""
    Path("out.csv").write_text("old")
    before = files()
    said = mpirun(ranks, *arguments, "-o", "out.csv", status=status).said
    assert files() == before
    return said.split("-" * 20)[0]


def test_the_first_row_at_fault_is_named_whichever_rank_had_it():
    circuit = write_circuit("input float a; qubit q; ry(sqrt(a)) q;")
    Path("rows.csv").write_text("a\n" + "1\n" * 700 + "-1\n" * 2000)
    job = [circuit, "--params=rows.csv"]
    said = expect_failure(4, *job)
    assert "in row 701" in said
    assert said == qrun(*job, "-o", "out.csv", status=1).said


def test_a_fault_of_one_rank_names_it():
    said = expect_failure([([], []), (["QVMAP_ISA=mmx"], [])], TWO, "--set=a=0", "--set=b=1")
    assert said.count("error") == 1, said
    assert "error: rank 1 on " in said
    assert "QVMAP_ISA is 'mmx'" in said


def test_a_rank_that_fails_does_not_wait_for_another_s_long_row():
    """Rank 1 cannot have the 1 GiB of a state. Rank 0's row would take many seconds."""
    layer = "for int i in [0:24] { cry(a + k) q[i], q[i + 1]; rx(a) q[i]; }"
    circuit = write_circuit(f"input float a; qubit[26] q; for int k in [0:300] {{ {layer} }}")
    job = [circuit, "--sweep=a=1:2:2", "--qubits=0,25", "--method=statevector", "--threads=1"]
    said = expect_failure([([], []), (["prlimit", "--as=1000000000"], [])], *job)
    assert "error: rank 1 on " in said
    assert "the system refused 1 GiB" in said


def test_a_rank_that_fails_does_not_wait_for_another_s_slices():
    """Rank 1 cannot have the 512 MiB of a slice. Rank 0's would take minutes."""
    job = [*sliced_job(48, "1G", (1, 5, 12)), "--set=a=1", "--threads=1", "--search-time=0.05"]
    said = expect_failure([([], []), (["prlimit", "--as=550000000"], [])], *job, "--no-checkpoint")
    assert said.count("error") == 1, said
    assert "error: rank 1: the system refused" in said, said


def test_bad_usage_is_said_once():
    assert expect_failure(2, TWO, "--swep", status=2) == qrun(TWO, "--swep", status=2).said


def test_ranks_with_different_commands_are_refused():
    said = expect_failure([([], ["--set=b=1"]), ([], ["--set=b=2"])], TWO, "--set=a=0", status=2)
    assert "rank 1 on " in said
    assert "has another command" in said


def test_a_launcher_that_mpi_does_not_know_is_refused():
    foreign = {"PMI_RANK": "0", "PMI_SIZE": "2", "OMPI_MCA_ess_singleton_isolated": "1"}
    said = qrun(TWO, "--set=a=0", "--set=b=1", status=1, env=os.environ | foreign).said
    assert "2 ranks were started, but MPI finds 1" in said


def test_a_launcher_that_ends_mpi_s_start_gets_a_way_out():
    step = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "2", "SLURM_JOBID": "1"}
    step |= {"SLURM_STEP_ID": "0", "SLURM_NODELIST": "localhost"}
    step |= {"OMPI_MCA_ess_singleton_isolated": "1"}
    said = qrun(TWO, "--set=a=0", "--set=b=1", status=1, env=os.environ | step).said
    assert "srun --mpi=pmix" in said
    assert "QVMAP_NO_MPI=1" in said


def test_what_is_typed_into_a_step_s_shell_runs_alone():
    step = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "2", "SLURM_PTY_PORT": "1"}
    step |= {"OMPI_MCA_ess_singleton_isolated": "1"}
    job = [TWO, "--set=a=0", "--set=b=1", "-o", "out.csv"]
    ours, theirs = os.openpty()
    shell = ["setsid", "--wait", "--ctty", "sh", "-c", 'qrun "$@" && true', "sh", *job]
    subprocess.run(shell, stdin=theirs, env=os.environ | step, check=True)
    os.close(ours)
    os.close(theirs)
    assert Path("out.csv").exists()
    qrun(*job, status=1, env=os.environ | step, start_new_session=True)


def test_ranks_of_different_builds_are_refused():
    """The second differs in each digest that it holds as text, and so in that of its sources."""
    own = Path(shutil.which("qrun")).resolve()
    other = Path("bin/qrun")
    other.parent.mkdir()
    for folder in own.parent.parent.glob("lib*"):
        Path(folder.name).symlink_to(folder)
    other.write_bytes(re.sub(rb"(?<=\0)[0-9a-f]{64}\0", b"0" * 64 + b"\0", own.read_bytes()))
    other.chmod(0o700)
    words = ["mpirun", "-n", "1", own, "--version", ":", "-n", "1", other, "--version"]
    done = subprocess.run(words, capture_output=True, input=b"", check=False)
    assert done.returncode == 2
    assert b"runs another build of qrun" in done.stderr


def rank_of(launcher, rank):
    children = (p.read_text() for p in Path(f"/proc/{launcher.pid}/task").glob("*/children"))
    wanted = f"OMPI_COMM_WORLD_RANK={rank}\0".encode()
    (pid,) = (
        int(pid)
        for pid in " ".join(children).split()
        if wanted in Path(f"/proc/{pid}/environ").read_bytes()
    )
    return pid


def test_a_killed_rank_leaves_the_old_file_and_the_finished_rows():
    job = [entangling_circuit(12), "--sweep=a=0:1:1e7", "--outcome", "0" * 12, "--resume"]
    Path("out.npy").write_text("old")
    with running(launch(2, *job, "-o", "out.npy"), has_saved("out.npy.checkpoint")) as launcher:
        os.kill(rank_of(launcher, 1), signal.SIGKILL)
        said = launcher.stderr.read().decode()
        assert launcher.wait() != 0
    assert "rank 1" in said, said
    assert Path("out.npy").read_text() == "old"
    assert files().keys() == {"circuit.qasm", "out.npy", "out.npy.checkpoint"}


run_tests(globals())
