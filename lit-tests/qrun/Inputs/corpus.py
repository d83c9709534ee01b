"""Runs every circuit of a folder against the expected.json in it.

Usage: corpus.py SCRATCH FOLDER INSTRUCTION_SET
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from helpers import TWO, command, run_tests

FOLDER = Path(sys.argv[2])
ENVIRONMENT = {**os.environ, "QVMAP_ISA": sys.argv[3]}
# Rounding in f32 is 6e-8 a gate, and the longest circuits have thousands.
TOLERANCES = {"f64": 1e-10, "f32": 2e-4}
CPU_FLAGS = {"avx512": {"avx512f", "avx512dq"}, "avx2": {"avx2", "fma"}, "portable": set()}


def run(*arguments):
    return subprocess.run(
        command(*arguments), env=ENVIRONMENT, capture_output=True, text=True, check=False
    )


def find_fault(name, entry, precision):
    done = run(FOLDER / name, *entry.get("args", []), "--precision", precision, "-o", "out.npy")
    located = re.search(rf"{re.escape(name)}:(\d+):\d+: error: ", done.stderr)
    refused_on = int(located[1]) if located and done.returncode == 1 else None
    if "error_line" in entry:
        return None if refused_on == entry["error_line"] else f"wrong verdict: {done.stderr}"
    if done.returncode != 0:
        return f"failed: {done.stderr}"
    result = np.load("out.npy").astype(float)
    if result.shape != (len(entry["rows"]), 2 ** entry["bits"]):
        return f"the shape is {result.shape}"
    for row, expected in zip(result, entry["rows"], strict=True):
        possible = np.flatnonzero(row)
        errors = [row[possible] @ np.sin(possible + 1) - expected["fingerprint"], row.sum() - 1]
        errors += [row[int(column)] - p for column, p in expected["top"].items()]
        if not np.abs(errors).max() <= TOLERANCES[precision]:
            return f"off by {np.abs(errors).max():.3g}"
    return None


def test_corpus():
    if not CPU_FLAGS[sys.argv[3]] <= set(Path("/proc/cpuinfo").read_text().split()):
        print(f"skipped: this machine has no {sys.argv[3]}")
        return
    profile = json.loads(
        run(TWO, "--set=a=0", "--set=b=0", "--device=cpu", "--profile=json").stderr
    )
    assert profile["instruction_set"] == sys.argv[3]
    entries = json.loads((FOLDER / "expected.json").read_text())
    assert entries
    faults = [
        f"{name} in {precision}: {fault}"
        for name, entry in entries.items()
        for precision in TOLERANCES
        if (fault := find_fault(name, entry, precision))
    ]
    assert not faults, "\n" + "\n".join(faults)


run_tests(globals())
