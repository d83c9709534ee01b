"""What the harness asks of a simulator on a card. A job's results stay there."""

from dataclasses import dataclass
from pathlib import Path

from bench.cases import Case
from bench.engine import Engine, Options, Precision
from bench.gpu.card import Card
from bench.gpu.library import Jit


@dataclass(frozen=True)
class Site:
    """Where the engines run."""

    card: Card
    library_folder: Path
    jit: Jit = "off"


class CardEngine(Engine):
    """One serves every case of a run. A job's `run` waits for the card."""

    def __init__(self, precision: Precision, options: Options, site: Site) -> None:
        super().__init__(precision, options)
        self.card = site.card

    def compile_ahead(self, cases: list[Case]) -> None:
        """A chance to compile for all cases at once, while nothing is being timed."""
