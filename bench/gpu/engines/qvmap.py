"""qvmap, through its C API, with the table and the results on the card."""

from collections.abc import Mapping, Sequence

from bench.cases import Table
from bench.circuit import Circuit
from bench.engine import DTYPES, Job, Options, Precision, Settings
from bench.gpu.card import address
from bench.gpu.engine import CardEngine, Site
from bench.gpu.library import Context, Executable, Library


class Qvmap(CardEngine):
    def __init__(self, precision: Precision, options: Options, site: Site) -> None:
        super().__init__(precision, options, site)
        self._context = Context(Library(site.library_folder), site.card.device, site.jit)

    def version(self) -> str:
        return self._context.library.version

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        return {}

    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        xp = self.card.xp
        rows = xp.asarray(table)
        # A result that is not written must not pass for the one that was there before.
        out = xp.full((len(table), 2**circuit.qubits), xp.nan, DTYPES[self.precision])
        self.card.wait()
        executable = Executable(self._context, circuit, self.precision)
        return Job(
            lambda: executable.run(address(rows), len(rows), address(out)),
            lambda: out,
            executable.close,
        )
