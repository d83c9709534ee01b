"""A compiled circuit with its names and options, which a Program shares with its Functions."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import _core
from ._checks import choice, listed, no_such, real_below
from ._devices import Contexts, contexts
from ._inputs import Inputs
from ._profile import Profile
from ._stored import Stored
from .circuit import Preparation, Recording
from .errors import InputError
from .observables import File


def _element_names(registers: "Iterable[_core._Register]") -> tuple[str, ...]:
    return tuple(
        f"{name}[{i}]" if indexed else name
        for name, size, indexed, _ in registers
        for i in range(size)
    )


class Options(NamedTuple):
    """Those of qvmap.compile. A pickle that is older than one of them takes its default."""

    device: str = "auto"
    precision: str = "f64"
    threads: int | None = None
    memory_limit: int | str | None = None
    bit_order: str = "lsb"
    cache: bool = True
    method: str = "auto"
    compress: float | None = None
    search_time: float | None = None
    jit: str = "auto"

    def approach(self) -> tuple[int, float, float]:
        """Checks the method's options, and gives them as a request takes them."""
        methods = ["auto", "statevector", "tensor"]
        choice(self.method, "method", methods)
        if self.search_time and self.method == "statevector":
            raise InputError("search_time: it is for the tensor method, not for 'statevector'")
        return (
            methods.index(self.method),
            0.0 if self.compress is None else real_below(self.compress, "compress", 1),
            0.0 if self.search_time is None else real_below(self.search_time, "search_time", 1e6),
        )

    def open(self) -> Contexts:
        """Checks them, and that the device is there."""
        choice(self.precision, "precision", ["f64", "f32"])
        choice(self.bit_order, "bit_order", ["lsb", "msb"])
        self.approach()
        shared = contexts(self.device, self.threads, self.memory_limit, self.jit, self.cache)
        shared.get(shared.gpu, 0)
        return shared


class Compiled(Stored):
    def __init__(
        self,
        source: File | Recording,
        options: Options,
        included: Mapping[bytes, tuple[bytes, bytes]] = {},
    ) -> None:
        self._source, self._options = source, options
        # For each path, the first that led to its file, and the text that stands for that file.
        # Compiling adds those that it reads.
        self._included = dict(included)
        self.contexts = options.open()
        self.precision, self.bit_order = options.precision, options.bit_order
        self.approach = options.approach()
        self.error_estimate = 0.0
        self.profile = Profile()
        circuit = source if isinstance(source, Recording) else None
        settings = options.precision == "f32", options.cache
        if isinstance(source, Recording):
            self.program = _core.compile_circuit(*source.steps, *settings)
        else:
            self.program = _core.compile_text(*source, self._included, *settings)
        inputs, self._qubit_registers, self._bit_registers, self.is_written = (
            self.program.describe()
        )
        self.inputs = Inputs(inputs, circuit.complex_inputs if circuit else {})
        self.preparation: Preparation | None = circuit.preparation if circuit else None
        self.qubit_count = sum(size for _, size, _, _ in self._qubit_registers)
        self.physical = {
            number: qubit
            for qubit, (_, _, _, number) in enumerate(self._qubit_registers)
            if number >= 0
        }

    def _store(self) -> dict[str, Any]:
        return {
            "source": self._source,
            "options": self._options._asdict(),
            "included": self._included,
        }

    def _restore(self, fields: dict[str, Any]) -> None:
        Compiled.__init__(self, fields["source"], Options(**fields["options"]), fields["included"])

    @functools.cached_property
    def qubits(self) -> tuple[str, ...]:
        return _element_names(self._qubit_registers)

    @functools.cached_property
    def bits(self) -> tuple[str, ...]:
        return _element_names(self._bit_registers)

    @functools.cached_property
    def result_bits(self) -> tuple[str, ...]:
        written = zip(self.bits, self.is_written, strict=True)
        return tuple(name for name, is_written in written if is_written) or self.qubits

    def find_qubits(self, numbers: Iterable[int], name: str) -> tuple[int, ...]:
        """The program's own numbers for a user's, which differ with physical qubits."""
        for number in numbers:
            if self.physical and number not in self.physical:
                raise InputError(
                    f"{name}: there is no qubit ${number}; the circuit uses the physical qubits "
                    f"{listed(self.qubits)}"
                )
            if not self.physical and not 0 <= number < self.qubit_count:
                raise no_such("qubit", number, self.qubit_count, name)
        return tuple(self.physical.get(number, number) for number in numbers)
