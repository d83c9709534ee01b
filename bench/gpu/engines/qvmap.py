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
        self._library = Library(site.library_folder)
        self._first = Context(self._library, site.card.device, "auto")
        self._warm = Context(self._library, site.card.device, site.jit)

    def version(self) -> str:
        return self._library.version

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        return {}

    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        """The first call is a user's, who leaves the second tier to qvmap."""
        xp = self.card.xp
        rows = xp.asarray(table)
        # A result that is not written must not pass for the one that was there before.
        out = xp.full((len(table), 2**circuit.qubits), xp.nan, DTYPES[self.precision])
        self.card.wait()
        executables = [Executable(self._first, circuit, self.precision)]

        def run() -> None:
            executables[0].run(address(rows), len(rows), address(out))

        def close() -> None:
            while executables:
                executables.pop().close()

        def settle() -> None:
            close()
            executables.append(Executable(self._warm, circuit, self.precision))
            out.fill(xp.nan)
            self.card.wait()
            run()

        return Job(run, lambda: out, close, settle)
