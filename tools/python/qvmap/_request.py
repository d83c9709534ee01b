"""Turns measurements into the runtime's request, and finds the shapes of their results."""

from collections.abc import Sequence

from ._arrays import ResultType
from ._checks import counted, listed, type_name
from ._compiled import Compiled
from .errors import InputError, InputTypeError, warn
from .measurements import Amplitudes, Expval, Measurement, Probs, Samples, State, Variance
from .observables import File, Settled

_F32_EXPONENTS = 125  # below 1


class Request:
    def __init__(
        self, compiled: Compiled, measurements: Sequence[Measurement], shots: int, is_msb: bool
    ) -> None:
        self._compiled, self._shots, self._is_msb = compiled, shots, is_msb
        self.real = "float32" if compiled.precision == "f32" else "float64"
        self.items: list[tuple[str, object]] = [("method", compiled.approach)]
        self._complex = "complex64" if self.real == "float32" else "complex128"
        if not measurements:
            raise InputError("measurements: expected at least one")
        if len(measurements) > 1 and any(isinstance(m, Probs) and m.outcomes for m in measurements):
            raise InputError("measurements: Probs with outcomes must be the only one")
        if len(measurements) > 1 and any(isinstance(m, Amplitudes) for m in measurements):
            raise InputError("measurements: Amplitudes must be the only one")
        self.results = [self._add(measurement) for measurement in measurements]

    def _add(self, measurement: Measurement) -> ResultType:
        if isinstance(measurement, Probs):
            return self._add_probs(measurement)
        if isinstance(measurement, Samples):
            return self._add_samples(measurement)
        if isinstance(measurement, State):
            self.items.append(("state", None))
            return ResultType((1 << self._compiled.qubit_count,), self._complex)
        if isinstance(measurement, Amplitudes):
            count = self._compiled.qubit_count
            return ResultType(
                (self._pick("amplitude", measurement.outcomes, count, False),), self._complex
            )
        if isinstance(measurement, Expval | Variance):
            item = "expval" if isinstance(measurement, Expval) else "variance"
            count = len(measurement.observables)
            for i, observable in enumerate(measurement.observables):
                name = f"observables[{i}]" if count > 1 else "observables"
                self.items.append((item, self._observable(observable, name)))
            return ResultType((count,), self.real)
        raise InputTypeError(
            "measurements: expected Probs, Expval, Variance, State, Amplitudes or Samples, "
            f"not {type_name(measurement)}"
        )

    def _observable(self, observable: Settled, name: str) -> tuple[bytes, object]:
        if isinstance(observable, str):
            return name.encode(), observable.encode(errors="replace")
        if isinstance(observable, File):
            return observable
        last = max((term[1] for term in observable._terms), default=-1)
        if last >= len(self._compiled.inputs.names):
            raise InputError(f"{name}: a coefficient is column {last}, an input of another circuit")
        numbers = sorted(observable.qubits())
        qubits = self._compiled.find_qubits(numbers, name)
        if self._compiled.physical:
            observable = observable._renumbered(dict(zip(numbers, qubits, strict=True)))
        return name.encode(), observable._terms

    def _bits(self, numbers: tuple[int, ...] | None) -> tuple[tuple[int, ...] | None, int]:
        """The qubits of a result, or None for the default, and how many bits it has."""
        compiled = self._compiled
        if numbers is not None:
            return compiled.find_qubits(numbers, "qubits"), len(numbers)
        written = sum(compiled.is_written)
        if written < len(compiled.is_written):
            pairs = zip(compiled.bits, compiled.is_written, strict=True)
            names = [name for name, is_written in pairs if not is_written]
            rest = "" if written else "; with nothing measured, that is over all qubits"
            warn(
                f"{listed(names)} {'is' if len(names) == 1 else 'are'} never written, and left out "
                f"of the result{rest}"
            )
        return None, written or compiled.qubit_count

    def _add_probs(self, probs: Probs) -> ResultType:
        qubits, count = self._bits(probs.qubits)
        if probs.outcomes is None:
            self.items.append(("probs", qubits))
            return ResultType((1 << count,), self.real)
        if qubits is not None:
            self.items.append(("qubits", qubits))
        return ResultType(
            (self._pick("outcome", probs.outcomes, count, qubits is None),), self.real
        )

    def _pick(self, item: str, outcomes: Sequence[str | int], count: int, is_default: bool) -> int:
        """Adds an item for each outcome, and returns how many they are."""
        # A typical probability of n bits is 2^-n, and an amplitude is its root.
        noun, exponent = (
            ("amplitude", count // 2) if item == "amplitude" else ("probability", count)
        )
        if self.real == "float32" and not self._shots and exponent > _F32_EXPONENTS:
            warn(
                f"a typical {noun} of {count} bits is too small for f32, and comes out as 0; "
                "use precision='f64'"
            )
        seen: set[str] = set()
        for outcome in outcomes:
            digits = self._digits(outcome, count, is_default)
            if digits in seen:
                raise InputError(f"outcomes: {outcome!r} is listed twice")
            seen.add(digits)
            self.items.append((item, digits.encode()))
        return len(seen)

    def _digits(self, outcome: str | int, count: int, is_default: bool) -> str:
        """An outcome's bits, the first result bit first."""
        if isinstance(outcome, int):
            if outcome >> count:
                raise InputError(f"outcomes: expected a number below 2^{count}, not {outcome}")
            digits = format(outcome, f"0{count}b")[:count]
            return digits if self._is_msb else digits[::-1]
        digits = outcome.replace(" ", "")[::-1]  # Qiskit puts a space between registers
        if digits.strip("01"):
            raise InputError(f"outcomes: expected only 0 and 1, not {outcome!r}")
        if len(digits) == count:
            return digits
        # Qiskit prints every declared bit, and those that nothing writes as 0.
        written = self._compiled.is_written
        if not (is_default and any(written) and len(digits) == len(written)):
            raise InputError(
                f"outcomes: {outcome!r} has {counted(len(digits), 'bit')}, "
                f"but the result has {count}"
            )
        for name, digit, is_written in zip(self._compiled.bits, digits, written, strict=True):
            if digit == "1" and not is_written:
                raise InputError(
                    f"outcomes: {outcome!r} has a 1 for {name}, which is never written"
                )
        return "".join(digit for digit, kept in zip(digits, written, strict=True) if kept)

    def _add_samples(self, samples: Samples) -> ResultType:
        if not self._shots:
            raise InputError("shots: Samples need a number of shots")
        qubits, count = self._bits(samples.qubits)
        self.items.append(("samples", qubits))
        if count < 64:
            return ResultType((self._shots,), "int64", may_narrow=count < 32)
        return ResultType((self._shots, -(-count // 64)), "uint64", may_narrow=False)
