"""The amplitude that is too wide for any peer here, through qrun: one slice, or all of them."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from bench.engine import BUILD
from bench.tensor.graphs import Case


def measure_sliced(case: Case, flags: list[str], is_whole: bool) -> str:
    with tempfile.TemporaryDirectory() as folder:
        source, table = Path(folder, "in.qasm"), Path(folder, "in.csv")
        source.write_text(case.qasm())
        table.write_text(",".join(str(angle) for layer in case.angles for angle in layer) + "\n")
        command: list[str | Path] = [BUILD / "bin" / "qrun", source, "--params", table, *flags]
        command += ["--method", "tensor", "--amplitude", "0...0", "--profile=json"]

        def run(*more: str) -> tuple[str, Any]:
            done = subprocess.run([*command, *more], capture_output=True, text=True)
            if done.returncode != 0:
                raise RuntimeError(f"qrun exited with {done.returncode}: {done.stderr}")
            return done.stdout, json.loads(done.stderr)

        plan, profile = run("--explain")
        slices = profile["slices"]
        table_text, profile = run("--format=csv", f"--part=0/{1 if is_whole else slices}")
    seconds = profile["seconds"]
    lines = [f"{case.name}, with {' '.join(flags)}", plan.rstrip()]
    lines.append(f"planning: {seconds['plan']:.3g} s on {profile['threads']} thread(s)")
    if is_whole:
        real, imag = table_text.strip().split(",")[-2:]
        lines.append(f"all slices: {seconds['compute']:.3g} s, for {real} + {imag}i")
    else:
        lines.append(f"one of {slices} slices: {seconds['compute']:.3g} s")
    return "\n".join(lines)
