"""An embedded program's first and warm one-row call."""

import subprocess
from pathlib import Path

import numpy as np

from bench.agreement import check_agreement
from bench.cases import Case, parse_case
from bench.engine import BUILD
from bench.markdown import milliseconds, number, table
from bench.results import Spread
from bench.start.process import QOPT, QRUN, run

_WARM_CALLS = {"hea-4x1": 20_000, "hea-12x1": 200}


def _measure(case: Case, repeats: int, folder: Path) -> list[str]:
    source, compiled, program = folder / "ansatz.qasm", folder / "ansatz.o", folder / "ansatz"
    row, runtime = case.table(1), BUILD / "runtime"
    source.write_text(case.circuit.qasm())
    np.save(folder / "in.npy", row)
    run([QRUN, source, "--params", folder / "in.npy", "-o", folder / "out.npy"], folder)
    expected = np.load(folder / "out.npy")
    run([QOPT, source, "--emit=object", "-o", compiled], folder)
    parts = [BUILD / "bench" / "libbench_embedded.a", compiled, runtime / "libqvmap.so"]
    subprocess.run(
        ["g++", "-Wl,--as-needed", *parts, f"-Wl,-rpath,{runtime}", "-o", program], check=True
    )

    def timed(calls: int) -> list[float]:
        command = [str(each) for each in (program, row.size, expected.size, calls)]
        seconds, output = run(command, folder, row.tobytes())
        numbers = np.frombuffer(output)
        check_agreement(numbers[None, :-2], expected, "f64")
        return [seconds, *numbers[-2:]]

    cold = [timed(0) for _ in range(repeats)]
    warm = Spread.of([timed(_WARM_CALLS[case.name])[2] for _ in range(repeats)])
    whole, first = (milliseconds(Spread.of([each[i] for each in cold])) for i in (0, 1))
    return [f"`{case.name}`", whole, first, number(1e6 * warm.median)]


def report(repeats: int, folder: Path) -> str:
    header = ["Embedded", "Whole process, ms", "First call, ms", "Warm call, µs"]
    return table(header, [_measure(parse_case(name), repeats, folder) for name in _WARM_CALLS])
