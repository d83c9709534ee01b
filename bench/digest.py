"""The compact tables of the comparison on the CPU, which the README and the manual show."""

from collections.abc import Callable

from bench.cases import family
from bench.contenders import OURS, PEERS
from bench.goals import Entry, Standing, is_workload, standings
from bench.markdown import first_call_cell, memory_cell, number, table, time_cell
from bench.results import CaseResult
from bench.workloads import WORKLOADS

_TITLES = {
    "qvmap-f64": "qvmap f64",
    "qvmap-f32": "qvmap f32",
    "catalyst": "Catalyst",
    "qulacs": "Qulacs",
    "lightning": "Lightning",
    "tensorcircuit": "TensorCircuit",
    "aer": "Aer",
}

_F64, _F32 = (ours.name for ours in OURS)


def _title(name: str) -> str:
    return _TITLES.get(name, name)


def _label(entry: Entry) -> str:
    return f"`{entry.shape.name.removeprefix('qasmbench-')}`"


def _standing(entry: Entry, ours: str) -> Standing | None:
    return next((s for s in standings([entry]) if s.ours.name == ours), None)


def _best_peer(entry: Entry) -> str:
    """In f64; empty if none has a time."""
    standing = _standing(entry, _F64)
    return (standing.peer or "") if standing else ""


def workloads_table(entries: list[Entry]) -> str:
    """Empty if there is no workload."""
    columns = [(ours, name) for ours in OURS for name in WORKLOADS]
    ratios: dict[tuple[int, int], dict[tuple[str, str], str]] = {}
    for s in standings(entry for entry in entries if is_workload(entry.shape)):
        if s.ratio:
            shape = s.entry.shape
            own = ratios.setdefault((shape.qubits, shape.rows), {})
            own[s.ours.name, family(shape.name)] = f"{number(s.ratio)}×"
    header = [
        f"{ours.precision}: " * (name == next(iter(WORKLOADS))) + f"`{name}`"
        for ours, name in columns
    ]
    rows = (
        [f"{qubits} × {count:,}", *(own.get((ours.name, name), "") for ours, name in columns)]
        for (qubits, count), own in sorted(ratios.items())
    )
    return table(["Qubits × rows", *header], rows) if ratios else ""


def ratios_table(entries: list[Entry]) -> str:
    def cells(s: Standing | None) -> list[str]:
        if not s:
            return [""] * 3
        ratio = f"**{number(s.ratio)}**" if s.ratio else ""
        if s.verdict not in ("met", "no peer"):
            ratio += f", {s.verdict.strip('*')}"
        return [ratio, f"{s.goal:g}", f"{s.share:.0%} of {s.limit.binding}"]

    judged = ["Goal", "Share of the limit"]
    rows = (
        [_label(e), _title(_best_peer(e)), *cells(_standing(e, _F64)), *cells(_standing(e, _F32))]
        for e in entries
    )
    return table(["Case", "Best f64 peer", "Ratio", *judged, "f32: qsim", *judged], rows)


def times_table(entries: list[Entry], names: list[str]) -> str:
    def cell(result: CaseResult, name: str) -> str:
        return time_cell(result, name).replace("not run", "")

    rows = ([_label(entry), *(cell(entry.result, name) for name in names)] for entry in entries)
    return table(["Case", *map(_title, names)], rows)


def costs_table(entries: list[Entry]) -> str:
    def soonest(result: CaseResult) -> str:
        firsts = {
            peer.name: timing.setup.first_seconds or 0
            for peer in PEERS
            if peer.precision == "f64" and (timing := result.timings.get(peer.name))
        }
        name = min(firsts, key=firsts.__getitem__, default="")
        return f"{first_call_cell(result, name)} {_title(name)}".strip()

    def cells(entry: Entry, cell: Callable[[CaseResult, str], str], peer: str) -> list[str]:
        return [cell(entry.result, _F64), peer, *(cell(entry.result, n) for n in (_F32, "qsim"))]

    header = ["Case", "First: qvmap f64", "Soonest f64 peer", "qvmap f32", "qsim"]
    header += ["MB: qvmap f64", "Best f64 peer", "qvmap f32", "qsim"]
    rows = (
        [
            _label(entry),
            *cells(entry, first_call_cell, soonest(entry.result)),
            *cells(entry, memory_cell, memory_cell(entry.result, _best_peer(entry))),
        ]
        for entry in entries
    )
    return table(header, rows)
