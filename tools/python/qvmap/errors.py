"""The package's exceptions. Their messages are those of qrun."""

import os
import sys
import warnings
from typing import NoReturn


class Error(Exception):
    """The base of all that qvmap raises."""

    row: int | None = None
    """The index of the row at fault, if there is one."""


class CompileError(Error, ValueError):
    """The circuit is not valid."""


class InputError(Error, ValueError):
    """An argument has a wrong value or shape, or a row makes an angle that is not finite."""


class InputTypeError(InputError, TypeError):
    """An argument has a wrong type or dtype."""


class OutOfMemoryError(Error, MemoryError):
    """A state or a row of results does not fit."""


class UnsupportedError(Error, NotImplementedError):
    """The request is valid, but beyond this version or one of its limits."""


class DeviceError(Error, RuntimeError):
    """The device is not there, or it failed."""


class CompileWarning(UserWarning):
    """The circuit is valid, but may not do what was meant."""


# By the numbers of qv_code.
_CLASSES: dict[int, type[Error]] = {
    1: InputError,
    2: OutOfMemoryError,
    3: UnsupportedError,
    4: DeviceError,
    5: InputError,
    8: DeviceError,
}


def raise_status(code: int, message: str, file: str, line: int, column: int, row: int) -> NoReturn:
    """For the extension: raises what the runtime reported."""
    if file:
        place = ":".join(str(part) for part in (file, line, column) if part)
        message = f"{place}: error: {message}"
    error = _CLASSES.get(code, Error)(message)
    if row >= 0:
        error.row = row
    raise error


def report_diagnostics(text: str, failed: bool) -> None:
    """For the extension: raises what the compiler printed, or warns of it."""
    if failed:
        raise CompileError(text.rstrip("\n"))
    warn(text.rstrip("\n"))


def warn(message: str) -> None:
    """Warns at the line that called the package."""
    folder = os.path.dirname(__file__) + os.sep
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(folder):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, CompileWarning, stacklevel=level)
