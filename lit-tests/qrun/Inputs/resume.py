"""--resume gives the bytes of an unbroken run, or refuses."""

import os
import shutil
import signal
import struct
import time
import zlib
from pathlib import Path

import numpy as np
from checkpoints import (
    ARITHMETIC,
    CIRCUIT_DIGEST,
    HEAD_BYTES,
    RECORD_BYTES,
    ROWS,
    SAMPLE,
    SAMPLE_JOB,
    kill_part_way,
    record,
    with_changed_head,
    write_job,
)
from helpers import command, entangling_circuit, qrun, run_tests, sliced_job
from launch import files, has_saved, profile_of, running, size_of


def resume(job, *flags, out="out.csv"):
    done = qrun(*job, *flags, "-o", out, "--resume", "--profile=json")
    assert not Path(f"{out}.checkpoint").exists()
    return profile_of(done)["resumed_rows"], done.said


def test_the_last_rows_are_not_planned_as_a_batch_of_a_few():
    job = [entangling_circuit(11), "--sweep=a=0:3:70", "--device=cpu"]
    Path("out.npy.checkpoint").write_bytes(record(job, 67))
    assert resume(job, out="out.npy")[0] == 67
    assert Path("out.npy").read_bytes() == Path("recorded.npy").read_bytes()


def test_every_format_and_a_plot_are_those_of_an_unbroken_run():
    job = write_job()
    kept = kill_part_way(job)
    for out in ("out.csv", "out.npy", "out.json"):
        qrun(*job, "-o", out, "--plot=out.svg")
        expected = files()
        expected.pop("out.csv.checkpoint", None)
        Path(f"{out}.checkpoint").write_bytes(kept)
        Path(out).write_text("old")
        resumed, said = resume(job, "--plot=out.svg", "--threads=3", out=out)
        assert 0 < resumed < ROWS
        assert f"resuming with {resumed} of {ROWS} rows finished" in said
        assert files() == expected


def test_damage_costs_only_rows():
    job = write_job()
    kept = kill_part_way(job)
    expected = qrun(*job, "--format=csv").stdout
    whole, _ = resume(job)

    def flipped(at):
        return kept[:at] + bytes([kept[at] ^ 1]) + kept[at + 1 :]

    for damaged, keeps_rows, words in (
        (kept[:-100], True, "cut short"),
        (flipped(HEAD_BYTES + 50), True, "damaged"),
        (flipped(20), False, "damaged beyond use"),
        (bytes(len(kept)), False, "damaged beyond use"),
        (kept[:5], False, "damaged beyond use"),
        (b"", False, "no finished rows"),
    ):
        Path("out.csv.checkpoint").write_bytes(damaged)
        resumed, said = resume(job)
        assert (resumed > 0, resumed < whole, words in said) == (keeps_rows, True, True), said
        assert Path("out.csv").read_bytes() == expected


def expect_refusal(words, *arguments):
    before = files()
    said = qrun(*arguments, "-o", "out.csv", status=1).said
    assert words in said, said
    assert files() == before


def test_changed_inputs_are_refused_and_nothing_is_lost():
    job = write_job()
    kill_part_way(job)
    Path("out.csv").write_text("old")
    for name, old, new, words in (
        ("circuit.qasm", b"2 * b", b"3 * b", "the circuit"),
        ("turn.inc", b"ry", b"rx", "the circuit"),
        ("b.csv", b"2\n", b"2.5\n", "the rows"),
        ("h.txt", b"0.5", b"0.6", "the observables"),
        ("state.npy", struct.pack("d", 0.6), struct.pack("d", -0.6), "the initial states"),
    ):
        content = Path(name).read_bytes()
        before = Path(name).stat()
        Path(name).write_bytes(content.replace(old, new))
        os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))
        expect_refusal(f"the inputs have changed: {words}", *job, "--resume")
        Path(name).write_bytes(content)
    expect_refusal("the rows", job[0], job[2], job[1], *job[3:], "--resume")
    expect_refusal("the rows", job[0], job[1].replace(":3:", ":4:"), *job[2:], "--resume")
    for flag in ("--precision=f32", "--method=statevector"):
        expect_refusal("the flags", *job, flag, "--resume")
    expect_refusal("the flags", *job[:4], "--grad=a", *job[5:], "--resume")
    expect_refusal("is no checkpoint", *job, "--resume=turn.inc")
    expect_refusal("would overwrite the input", *job, "--resume=b.csv")
    expect_refusal("the same file", *job, "--resume=out.csv")
    # These change no result.
    Path("b.csv").write_text("# the same values\nb\n5e-1\n1.0\n2\n")
    Path("turn.inc").write_text("// a remark\ngate turn(t) q { ry(t) q; }")
    assert resume(job)[0] > 0


def test_the_kept_sample_and_its_seed():
    """It holds the first 32 rows, of the seed 11."""
    shutil.copy(SAMPLE, "out.csv.checkpoint")
    expect_refusal("the seed has changed: it was 11", *SAMPLE_JOB, "--seed=12", "--resume")
    shutil.copy(SAMPLE, "out.npy.checkpoint")
    assert resume(SAMPLE_JOB, out="out.npy")[0] == 32
    # A later release may draw other shots from the seed.
    qrun(*SAMPLE_JOB, "--seed=11", "-o", "whole.npy")
    expected = np.load("whole.npy")
    expected[:32] = np.fromfile(SAMPLE, "<i8", offset=HEAD_BYTES + RECORD_BYTES).reshape(32, 4)
    assert np.array_equal(np.load("out.npy"), expected)


def test_a_kept_sample_of_every_input_outlives_a_change_of_the_compiler():
    job = write_job()
    kept = SAMPLE.with_name("inputs_1.checkpoint").read_bytes()
    qrun(*job, "-o", "whole.npy")
    for sample in (kept, with_changed_head(kept, CIRCUIT_DIGEST)):
        Path("out.npy.checkpoint").write_bytes(sample)
        resumed, said = resume(job, out="out.npy")
        assert resumed == 16
        np.testing.assert_allclose(np.load("out.npy"), np.load("whole.npy"), rtol=0, atol=1e-13)
    assert "may round differently" in said
    Path("out.csv.checkpoint").write_bytes(sample)
    expect_refusal("the circuit", *job[:-1], "--initial-qubits=0", "--resume")
    Path("turn.inc").write_text("gate turn(t) q { rx(t) q; }")
    expect_refusal("the circuit", *job, "--resume")


def test_a_part_goes_on_with_the_same_slices_alone():
    """Other slices give a part other values, and not only other bits."""
    job, limit = [*sliced_job(12, "")[:-1], "--sweep=a=1:2:3", "--part=1/2"], "--memory-limit=24K"
    kept = record([*job, limit], 1)
    elsewhere = with_changed_head(kept, ARITHMETIC)
    Path("out.csv.checkpoint").write_bytes(elsewhere)
    expect_refusal("the slices have changed", *job, "--memory-limit=1G", "--resume")
    assert resume(job, limit)[0] == 1
    Path("out.csv.checkpoint").write_bytes(with_changed_head(kept, CIRCUIT_DIGEST))
    expect_refusal("the slices have changed", *job, limit, "--resume")


def test_a_user_s_file_in_the_checkpoint_s_place_is_left_alone():
    Path("out.csv.checkpoint").write_text("weights")
    expect_refusal("is no checkpoint", *SAMPLE_JOB, "--resume")
    qrun(*SAMPLE_JOB, "-o", "out.csv")
    assert Path("out.csv.checkpoint").read_text() == "weights"


def test_a_named_link_stays_and_its_checkpoint_goes():
    shutil.copy(SAMPLE, "far")
    Path("near").symlink_to("far")
    qrun(*SAMPLE_JOB, "--resume=near")
    assert Path("near").is_symlink()
    assert not Path("far").exists()


def test_a_newer_format_is_left_alone():
    head = b"QVRESUME" + struct.pack("<II", 2, 300) + bytes(280)
    Path("out.csv.checkpoint").write_bytes(head + struct.pack("<I", zlib.crc32(head)))
    expect_refusal("of format 2, and this qrun reads up to 1", *SAMPLE_JOB, "--resume")
    qrun(*SAMPLE_JOB, "-o", "out.csv")
    assert size_of("out.csv.checkpoint") == 300


def test_a_run_without_the_flag_throws_away_little_work_and_never_much():
    sample = bytearray(SAMPLE.read_bytes())
    Path("out.csv.checkpoint").write_bytes(sample)
    assert not qrun(*SAMPLE_JOB, "--seed=12", "-o", "out.csv").said
    assert not Path("out.csv.checkpoint").exists()

    (head_sum,) = struct.unpack_from("<I", sample, HEAD_BYTES - 4)
    struct.pack_into("<d", sample, HEAD_BYTES + 16, 3600)
    record_sum = zlib.crc32(sample[HEAD_BYTES : HEAD_BYTES + 36], head_sum)
    struct.pack_into("<I", sample, HEAD_BYTES + 36, record_sum)
    Path("out.csv.checkpoint").write_bytes(sample)
    assert "holds 32 finished rows" in qrun(*SAMPLE_JOB, "--seed=12", "-o", "out.csv").said
    assert Path("out.csv.checkpoint").read_bytes() == sample


def test_a_long_run_saves_without_the_flag():
    job = [*write_job(), "--format=csv", "--plot=out.svg", "--memory-limit=20K", "--threads=1"]

    def reads_slowly(process):
        time.sleep(0.1)
        os.read(process.stdout.fileno(), 8192)
        return size_of("out.svg.checkpoint") > 1000

    with running(command(*job), reads_slowly) as process:
        process.send_signal(signal.SIGTERM)
        assert b"the same command with --resume goes on" in process.stderr.read()
    done = qrun(*job, "--resume", "--profile=json")
    assert profile_of(done)["resumed_rows"] > 0
    assert done.stdout == qrun(*job).stdout


def test_few_results_of_slow_rows_are_saved_long_before_the_end():
    job = [entangling_circuit(16), "--sweep=a=0:1:1e5", "--outcome", "0" * 16, "-o", "out.npy"]
    Path("out.npy").write_text("old")
    Path("out.npy").chmod(0o600)
    with running(
        command(*job, "--resume"), has_saved("out.npy.checkpoint", HEAD_BYTES + RECORD_BYTES)
    ) as process:
        process.send_signal(signal.SIGSTOP)
        assert "another run is using it" in qrun(*job, "--resume", status=1).said
        process.kill()
    assert size_of("out.npy.checkpoint") < 8 * 10**5
    assert Path("out.npy.checkpoint").stat().st_mode & 0o777 == 0o600
    assert Path("out.npy").read_text() == "old"


def test_usage():
    assert "add -o FILE" in qrun(*SAMPLE_JOB, "--resume", status=2).said
    assert "with the '='" in qrun(*SAMPLE_JOB, "--resume", "a.checkpoint", status=2).said
    assert "drop it" in qrun(*SAMPLE_JOB, "--resume=a", "--no-checkpoint", status=2).said


run_tests(globals())
