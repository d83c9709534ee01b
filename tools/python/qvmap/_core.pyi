"""The C extension. It trusts the package to have checked what users give."""

from typing import TypeAlias, final

VERSION: str
QV_MATRIX_MAX_TARGETS: int
# Each is in the order of its numbers. A gate is its name, targets, angles and inverse.
STEPS: tuple[str, ...]
OPERATORS: tuple[str, ...]
GATES: tuple[tuple[str, int, int, int], ...]

# Name, size, whether it is indexed, and its physical number or -1.
_Work: TypeAlias = tuple[int, float, int, int]
_RunProfile: TypeAlias = tuple[_Work, _Work, _Work, float, int, int, int]
_Register: TypeAlias = tuple[str, int, bool, int]

# Whether it is f32 and whether it is MSB first, the shots, the prepared qubits, and the items.
# An item is the name of a function of qvmap/request.h and its argument:
#   probs, samples, jacobian, vjp, qubits   a tuple of numbers, or None
#   state, omit_values                      None
#   outcome, amplitude                      bytes of 0 and 1, the first bit or qubit first
#   method                                  its number, the compression's bound, the search time
#   expval, variance                        a name in bytes, and text in bytes or a tuple of terms
# qvmap.observables describes a term.
_Request: TypeAlias = tuple[bool, bool, int, tuple[int, ...] | None, tuple[tuple[str, object], ...]]

@final
class View:
    """Holds a buffer or a DLPack capsule, and says where its elements lie."""

    def __new__(cls, source: object, /) -> View: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]:
        """In elements."""
    @property
    def dtype(self) -> str | None: ...
    @property
    def address(self) -> int: ...
    @property
    def gpu(self) -> int:
        """-1 for the host's memory."""
    @property
    def read_only(self) -> bool: ...
    def flatten(self, has_rows: bool, is_result: bool, /) -> bool:
        """Finds the rows and columns. False if a run cannot use them where they lie."""
    @property
    def rows(self) -> int: ...
    @property
    def columns(self) -> int:
        """A complex element is two."""

@final
class Context:
    def __new__(
        cls, device: int, gpus: int, threads: int, memory_limit: int, jit: int, cache: bool, /
    ) -> Context: ...
    def traffic(self) -> tuple[int, int, int, int] | None:
        """Rows on the CPU and on the GPU, and bytes to it and from it. None if it is busy."""

@final
class Program:
    def describe(
        self,
    ) -> tuple[list[tuple[str, str, int]], list[_Register], list[_Register], list[bool]]:
        """Each input's name, type and width; qubits; bits; and whether each bit is written."""
    def gate_count(self) -> int: ...

@final
class Executable:
    def run(
        self,
        tables: tuple[View | tuple[View, int, int], ...],
        results: tuple[View, ...],
        rows: int,
        seed: int,
        first_row: int,
        stream: int,
        /,
    ) -> bool:
        """False if the context is busy. A table may be a view's first column and their count."""
    def error_estimate(self) -> float: ...
    def profile(self) -> _RunProfile | None:
        """Of the last run. None if it neither contracts nor compresses."""
    def explain(self, rows: int, /) -> str | None:
        """None if the context is busy."""
    def workspace_bytes(self, rows: int, /) -> int:
        """The most that it keeps of the host's memory after a run of so many rows."""

def compile_text(
    name: bytes, text: bytes, included: dict[bytes, tuple[bytes, bytes]], f32: bool, cache: bool, /
) -> Program: ...
def compile_circuit(
    qubits: int, bits: int, words: bytes, constants: bytes, names: bytes, f32: bool, cache: bool, /
) -> Program: ...
def plan(context: Context, program: Program, request: _Request, rows: int, /) -> Executable | None:
    """None if the context is busy. `rows` are those of the first run, or 0 if they are unknown."""

def compress_capacity(array: View, /) -> int: ...
def compress(
    context: Context, array: View, bound: float, is_relative: bool, out: View, /
) -> int | None:
    """The bytes written. This and the next two give None if the context is busy."""

def describe_compressed(
    context: Context, data: View, /
) -> tuple[tuple[int, ...], str, float, int] | None: ...
def decompress(context: Context, data: View, first: int, out: View, /) -> bool | None: ...
def counters() -> tuple[int, int, int, int, int, int]: ...
def kernel_source_id(cache: bool, /) -> int:
    """Equal for contexts that would keep their kernels in the same cache."""

def cache_is_on() -> bool: ...
def cache_info() -> tuple[bool, bytes, str, int, int, int, int, int, int]: ...
def cache_clear() -> None: ...

@final
class Block:
    """Memory that a call allocated for a result."""

    def __buffer__(self, flags: int, /) -> memoryview: ...

@final
class Function:
    def call(
        self, arguments: tuple[View, ...], /
    ) -> list[tuple[tuple[int, ...], str, Block]] | None:
        """Each result's shape, dtype and elements. None if the context is busy."""

def compile_function(context: Context, name: bytes, text: bytes, cache: bool, /) -> Function:
    """The one public function of a module of MLIR, for calls in this context."""
