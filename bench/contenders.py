"""Who is timed on the CPU. A new peer is a line here."""

import sys
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from bench.engine import BUILD, Engine, Options, Precision


@dataclass(frozen=True)
class Contender:
    name: str
    engine: str  # by name, so that only the contender's own process imports it
    precision: Precision
    is_peer: bool = True  # only a peer is tuned for the case, or timed on fewer rows
    has_gradients: bool = True
    # For one that has no threads across rows: a process for each thread then shares them.
    rows_in_processes: bool = False
    environment: str | None = None  # in build/venv, if it cannot live in the benchmark's own

    @property
    def python(self) -> Path:
        if self.environment:
            return BUILD / "venv" / self.environment / "bin" / "python"
        return Path(sys.executable)

    def create_engine(self, options: Options) -> Engine:
        engine: Engine = resolve_name(self.engine)(self.precision, options)
        return engine


@dataclass(frozen=True)
class Floor:
    """Met when the peer takes at least `ratio` times as long as `ours`."""

    ours: str
    peer: str
    ratio: float


def _in_processes(name: str, engine: str, *, grad: bool, venv: str | None = None) -> Contender:
    return Contender(name, f"bench.engines.{engine}", "f64", True, grad, True, venv)


# The first one's results are the reference for all the others.
OURS = [
    Contender("qvmap-f64", "bench.engines.qvmap:Qvmap", "f64", is_peer=False),
    Contender("qvmap-f32", "bench.engines.qvmap:Qvmap", "f32", is_peer=False, has_gradients=False),
]
# Those that most often win come first, as the others get less time once they are behind.
PEERS = [
    Contender("qsim", "bench.engines.qsim:Qsim", "f32", has_gradients=False),
    _in_processes("catalyst", "catalyst:Catalyst", grad=True),
    _in_processes("qulacs", "qulacs:Qulacs", grad=True),
    _in_processes("lightning", "lightning:Lightning", grad=True),
    _in_processes("tensorcircuit", "tensorcircuit:TensorCircuit", grad=True, venv="tensorcircuit"),
    Contender("aer", "bench.engines.aer:Aer", "f64", has_gradients=False),
    _in_processes("qibojit", "qibojit:Qibojit", grad=False, venv="qibojit"),
]
