"""What the second tier gains on the CPU, and how well `auto` chooses."""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from os import environ
from pathlib import Path
from typing import Literal

import numpy as np
import qvmap

from bench import markdown
from bench.cases import Case, select_cases
from bench.command import positive
from bench.engine import BUILD, Precision
from bench.timing import in_turns, seconds

Mode = Literal["off", "on", "auto"]
MODES: tuple[Mode, ...] = ("off", "on", "auto")
DEFAULT_CASES = {
    "gain": ["*"],
    "auto": [f"hea-12x{rows}" for rows in (16, 1024, 8192, 32768, 65536, 262144)],
    "calls": ["hea-12x64"],
}


def medians(works: Mapping[Mode, Callable[[], float]], repeats: int) -> dict[Mode, float]:
    spreads = in_turns(works.values(), repeats)
    return {mode: spread.median for mode, spread in zip(works, spreads, strict=True)}


def one_call(case: Case, jit: Mode, options: argparse.Namespace) -> Callable[[], object]:
    precision: Precision = options.precision
    program = qvmap.compile(
        case.circuit.qasm(),
        "cpu",
        precision=precision,
        threads=options.threads,
        jit=jit,
        cache=False,
    )
    table = case.table(case.rows)
    if options.gradients:
        observable = " + ".join(f"Z{qubit}" for qubit in range(case.circuit.qubits))
        return partial(program.value_and_grad, table, observable)
    dtype = np.float32 if precision == "f32" else np.float64
    return partial(program.probs, table, out=np.ones((case.rows, 2**case.circuit.qubits), dtype))


def milliseconds(*times: float) -> list[str]:
    return [markdown.number(1e3 * each) for each in times]


def compared(times: Mapping[Mode, float]) -> list[str]:
    excess = times["auto"] / min(times["on"], times["off"]) - 1
    return [*milliseconds(*times.values()), f"{excess:+.0%}"]


def gain(case: Case, options: argparse.Namespace) -> Iterator[list[str]]:
    calls = {mode: one_call(case, mode, options) for mode in MODES[:2]}
    first = {mode: seconds(call) for mode, call in calls.items()}
    warm = medians({mode: partial(seconds, call) for mode, call in calls.items()}, options.repeats)
    compiling = first["on"] - warm["on"] - (first["off"] - warm["off"])
    ratio = f"{warm['off'] / warm['on']:.2f}"
    yield [case.name, *milliseconds(*warm.values()), ratio, *milliseconds(compiling)]


def auto(case: Case, options: argparse.Namespace) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "circuit.qasm").write_text(case.circuit.qasm())
        np.save(folder / "table.npy", case.table(case.rows))
        variables = {key: value for key, value in environ.items() if key != "QVMAP_NO_CACHE"}
        variables["QVMAP_CACHE_DIR"] = str(folder / "cache")
        command = [str(BUILD / "bin" / "qrun"), "circuit.qasm", "--params=table.npy", "-o/dev/null"]
        command += ["--device=cpu", f"--precision={options.precision}"]
        command += [f"--threads={options.threads}"] if options.threads else []

        def run(mode: Mode, is_cold: bool) -> float:
            if is_cold:
                shutil.rmtree(folder / "cache", ignore_errors=True)
            line = [*command, f"--jit={mode}"]
            return seconds(lambda: subprocess.run(line, cwd=folder, env=variables, check=True))

        for state in "cold", "warm":
            if state == "warm":
                run("on", is_cold=False)
            runs = {mode: partial(run, mode, state == "cold") for mode in MODES}
            yield [case.name, state, *compared(medians(runs, options.repeats))]


def calls(case: Case, options: argparse.Namespace) -> Iterator[list[str]]:
    """A short loop is the start of a long one, so one loop gives the times of all."""

    def loop(mode: Mode) -> list[float]:
        call = one_call(case, mode, options)
        return [seconds(call) for _ in range(max(options.calls))]

    loops = [[loop(mode) for mode in MODES] for _ in range(options.repeats)]
    totals = np.median(np.cumsum(loops, axis=2), axis=0)
    for count in options.calls:
        times = dict(zip(MODES, totals[:, count - 1].tolist(), strict=True))
        yield [case.name, str(count), *compared(times)]


def main() -> None:
    modes = [*(f"{mode}, ms" for mode in MODES), "auto against the better"]
    tables = {
        "gain": (gain, ["Case", *modes[:2], "Gain", "Compile, ms"]),
        "auto": (auto, ["Case", "Cache", *modes]),
        "calls": (calls, ["Case", "Calls", *modes]),
    }
    parser = argparse.ArgumentParser(prog="./dev bench --only jit", description=__doc__)
    kinds = "warm calls (the default), qrun, or loops of calls"
    parser.add_argument("table", nargs="?", choices=list(tables), default="gain", help=kinds)
    parser.add_argument("--cases", nargs="+", help="as for ./dev bench")
    parser.add_argument("--precision", choices=["f64", "f32"], default="f64")
    parser.add_argument("--gradients", action="store_true", help="for gain and calls")
    parser.add_argument("--calls", nargs="+", type=positive, default=[100, 1000, 4000])
    parser.add_argument("--threads", type=positive)
    parser.add_argument("--repeats", type=positive, default=5)
    options = parser.parse_args()
    try:
        cases = select_cases(options.cases or DEFAULT_CASES[options.table])
    except ValueError as error:
        parser.error(str(error))
    measure, header = tables[options.table]
    print(markdown.table(header, (row for case in cases for row in measure(case, options))))


if __name__ == "__main__":
    main()
