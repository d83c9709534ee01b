"""Makes checkpoints for the tests. As a script, it writes the kept samples into a folder."""

import os
import struct
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
from helpers import MIXED, TWO, command, qrun, write_circuit
from launch import running

SAMPLE = TWO.with_name("sweep_1.checkpoint")
SAMPLE_JOB = [TWO, "--sweep=a=0:3:50", "--set=b=1", "--shots=4"]
HEAD_BYTES, RECORD_BYTES = 208, 40
CIRCUIT_DIGEST, ARITHMETIC = 64, 144
ROWS = 6000


def write_job():
    """It has every kind of input."""
    Path("turn.inc").write_text("gate turn(t) q { ry(t) q; }")
    Path("b.csv").write_text("b\n0.5\n1\n2\n")
    Path("h.txt").write_text("0.5 Z0 X1\nY2\n")
    np.save("state.npy", np.array([0.6, 0.8]))
    circuit = write_circuit(f'include "turn.inc"; {MIXED} turn(a) q[1];')
    job = [circuit, f"--sweep=a=0:3:{ROWS // 3}", "--params=b.csv", "--expval=h.txt", "--grad"]
    return [*job, "--initial-state=state.npy", "--initial-qubits=1"]


def kill_part_way(job, name="out.csv.checkpoint"):
    """A full pipe holds the run, however fast the machine is."""
    flags = ["--format=csv", "--memory-limit=20K", "--threads=1", f"--resume={name}"]
    with running(command(*job, *flags), lambda process: process.stdout.read(100000)) as process:
        process.kill()
    return Path(name).read_bytes()


def chunk_of(head, rows, results):
    """The first rows, as if they had taken no time."""
    start = struct.pack("<QQddI", 0, rows, 0, 0, zlib.crc32(results))
    return start + struct.pack("<I", zlib.crc32(start, zlib.crc32(head[:-4]))) + results


def record(job, rows):
    """The checkpoint of a run that was killed after so many rows of its first chunk."""
    # The second name outlives the run.
    Path("saved").touch()
    os.link("saved", "copy")
    qrun(*job, "--device=cpu", "--threads=1", "--resume=saved", "-o", "recorded.npy")
    whole = Path("copy").read_bytes()
    Path("copy").unlink()
    head, results = whole[:HEAD_BYTES], whole[HEAD_BYTES + RECORD_BYTES :]
    value_bytes, derivative_bytes = struct.unpack_from("<QQ", head, 24)
    first, count = struct.unpack_from("<QQ", whole, HEAD_BYTES)
    assert first == 0 and rows <= count < 2**63, (first, count)
    derivatives = results[count * value_bytes :][: rows * derivative_bytes]
    return head + chunk_of(head, rows, results[: rows * value_bytes] + derivatives)


def with_changed_head(kept, at):
    """A checkpoint of one chunk, whose checksums still hold."""
    head = bytearray(kept[: HEAD_BYTES - 4])
    head[at] ^= 1
    head += struct.pack("<I", zlib.crc32(head))
    (rows,) = struct.unpack_from("<Q", kept, HEAD_BYTES + 8)
    return head + chunk_of(head, rows, kept[HEAD_BYTES + RECORD_BYTES :])


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        sweep = record([*SAMPLE_JOB, "--seed=11", "--memory-limit=1G"], 32)
        inputs = record([*write_job(), "--memory-limit=1G"], 16)
    (version,) = struct.unpack_from("<I", sweep, 8)
    (folder / f"sweep_{version}.checkpoint").write_bytes(sweep)
    (folder / f"inputs_{version}.checkpoint").write_bytes(inputs)
