"""What tuning has found out so far, so that a run goes on where the last one stopped."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bench.cases import Case, family
from bench.command import write_whole
from bench.engine import Settings

# From here on a state has left the caches, and what suits one size suits the next.
LARGE_QUBITS = 16


@dataclass
class Note:
    qubits: int
    best: Settings
    beaten: list[Settings] = field(default_factory=list)


class Notebook:
    """A JSON file with a page for each `machine`: all that the best settings depend on."""

    def __init__(self, path: Path | None = None, machine: str = "") -> None:
        self._path, self._machine = path, machine
        self._pages = json.loads(path.read_text()) if path and path.exists() else {}

    def _notes(self, version: str) -> dict[str, Note]:
        notes = self._pages.get(self._machine, {}).get(version, {})
        return {name: Note(**note) for name, note in notes.items()}

    def read(self, version: str, case: Case) -> Note:
        """The case's own note, or else a first guess from a like case."""
        notes, qubits = self._notes(version), case.circuit.qubits
        if case.name in notes:
            return notes[case.name]
        like = [
            note
            for name, note in notes.items()
            if family(name) == family(case.name) and min(note.qubits, qubits) >= LARGE_QUBITS
        ]
        guess = min(like, key=lambda note: abs(note.qubits - qubits)).best if like else {}
        return Note(qubits, {k: v for k, v in guess.items() if k not in ("parallel", "batch")})

    def write(self, version: str, case: Case, note: Note) -> None:
        self._pages.setdefault(self._machine, {}).setdefault(version, {})[case.name] = asdict(note)
        if self._path:
            write_whole(self._path, json.dumps(self._pages))

    def forget(self) -> None:
        self._pages.pop(self._machine, None)
