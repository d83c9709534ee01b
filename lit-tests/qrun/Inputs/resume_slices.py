"""One long sliced row goes on from its finished slices, with the bits of an unbroken run."""

import os
import struct
import zlib
from pathlib import Path

from checkpoints import HEAD_BYTES, RECORD_BYTES
from helpers import qrun, run_tests, sliced_job
from launch import mpirun


def with_changed_byte(kept, at):
    """A checkpoint of one record, whose checksums still hold."""
    changed = bytearray(kept)
    changed[HEAD_BYTES + RECORD_BYTES + at] ^= 0x10
    start = changed[HEAD_BYTES : HEAD_BYTES + 32]
    start += struct.pack("<I", zlib.crc32(changed[HEAD_BYTES + RECORD_BYTES :]))
    start += struct.pack("<I", zlib.crc32(start, *struct.unpack_from("<I", kept, HEAD_BYTES - 4)))
    changed[HEAD_BYTES : HEAD_BYTES + RECORD_BYTES] = start
    return changed


def test_one_process_and_ranks_go_on_from_the_first_round():
    job = [*sliced_job(32, "64K"), "--set=a=1", "--format=csv", "--threads=1"]
    expected = qrun(*job).stdout
    # The second name outlives the run.
    Path("kept").touch()
    os.link("kept", "copy")
    assert qrun(*job, "--resume=kept").stdout == expected
    whole = Path("copy").read_bytes()
    row, length = struct.unpack_from("<QQ", whole, HEAD_BYTES)
    assert (row, length >> 63) == (0, 1)
    kept = whole[: HEAD_BYTES + RECORD_BYTES + length % 2**63]

    def resume(checkpoint, ranks=1):
        Path("kept").write_bytes(checkpoint)
        flags = [*job, "--resume=kept"]
        return qrun(*flags) if ranks == 1 else mpirun(ranks, *flags)

    done = resume(kept, ranks=3)
    assert "of its slices done" in done.said
    assert done.stdout == expected
    # The sums are taken and not computed again, unless they are of another plan.
    assert resume(with_changed_byte(kept, 22)).stdout != expected
    done = resume(with_changed_byte(with_changed_byte(kept, 22), 0))
    assert "that row starts anew" in done.said
    assert done.stdout == expected


run_tests(globals())
