"""Who is timed, and which ratios are asked of qvmap. A new peer is a line in each list."""

from dataclasses import dataclass
from pkgutil import resolve_name

from bench.engine import Engine, Options, Precision


@dataclass(frozen=True)
class Contender:
    name: str
    engine: str  # by name, so that only the contender's own process imports it
    precision: Precision
    is_peer: bool = True  # only a peer is tuned for the case, or timed on fewer rows

    def create_engine(self, options: Options) -> Engine:
        engine: Engine = resolve_name(self.engine)(self.precision, options)
        return engine


@dataclass(frozen=True)
class Floor:
    """Met when the peer takes at least `ratio` times as long as `ours`."""

    ours: str
    peer: str
    ratio: float


# The first one's results are the reference for all the others.
OURS = [
    Contender("qvmap-f64", "bench.engines.qvmap:Qvmap", "f64", is_peer=False),
    Contender("qvmap-f32", "bench.engines.qvmap:Qvmap", "f32", is_peer=False),
]
PEERS = [
    Contender("aer", "bench.engines.aer:Aer", "f64"),
    Contender("qsim", "bench.engines.qsim:Qsim", "f32"),
]
FLOORS = [
    Floor("qvmap-f64", "aer", 10),
    Floor("qvmap-f32", "qsim", 1),
]
