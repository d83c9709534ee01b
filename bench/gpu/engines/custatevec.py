"""cuStateVec, treated generously: each row's gates are fused beforehand, and that is not timed."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from functools import cache, partial
from importlib.metadata import distribution

import cupy
from cuda.pathfinder import load_nvidia_dynamic_lib

from bench.cases import Table
from bench.circuit import Circuit
from bench.engine import Job, Options, Precision, Settings
from bench.gpu.card import Array, address
from bench.gpu.engine import CardEngine, Site
from bench.gpu.fusion import Block, fuse, partition
from bench.native import bind

_WIDTHS = (4, 5, 3)
_ALONE_QUBITS = 24  # from here on one row fills the card, and the plain call is tried too

# Constants of custatevec.h and library_types.h.
_COMPLEX_128, _COLUMN_MAJOR, _MATRIX_INDEXED, _COMPUTE_64F = 5, 0, 1, 16
# What follows the matrices in each call: their type and layout, and that they are not adjoint.
_FORM = (_COMPLEX_128, _COLUMN_MAJOR, 0)

_square = cupy.ElementwiseKernel(
    "complex128 a", "float64 p", "p = a.real() * a.real() + a.imag() * a.imag()", "square"
)


@cache
def _blocks(circuit: Circuit, width: int) -> list[Block]:
    return list(partition(circuit, width))


def _pointer(array: Array) -> c_void_p:
    return c_void_p(address(array))


class CuStateVec(CardEngine):
    def __init__(self, precision: Precision, options: Options, site: Site) -> None:
        super().__init__(precision, options, site)
        for dependency in ("cublasLt", "cublas"):
            load_nvidia_dynamic_lib(dependency)
        path = distribution("custatevec-cu13").locate_file("cuquantum/lib/libcustatevec.so.1")
        self._library = ctypes.CDLL(str(path))
        self._handle = c_void_p()
        self._call("Create", byref(self._handle))

    def _call(self, name: str, *arguments: object) -> None:
        """A plain integer among the arguments is passed in 32 bits."""
        if status := getattr(self._library, f"custatevec{name}")(*arguments):
            raise RuntimeError(f"custatevec{name} returned the status {status}")

    def version(self) -> str:
        number = bind(self._library.custatevecGetVersion, c_size_t)()
        return f"cuStateVec {number // 10000}.{number // 100 % 100}.{number % 100}"

    def choices(self, circuit: Circuit) -> Mapping[str, Sequence[int | str]]:
        calls = ["rows", "batched"] if circuit.qubits >= _ALONE_QUBITS else ["batched"]
        return {"width": _WIDTHS, "call": calls}

    def _apply(self, name: str, head: tuple[object, ...], block: Block) -> Callable[[], None]:
        """`head` is the arguments from the state to the targets."""
        count = len(block.qubits)
        size = c_size_t()
        query = (self._handle, *head[1:], count, 0, _COMPUTE_64F, byref(size))
        self._call(f"{name}GetWorkspaceSize", *query)
        workspace = cupy.empty(size.value, cupy.uint8)
        tail = ((c_int32 * count)(*block.qubits), count, None, None, 0, _COMPUTE_64F)
        return lambda: self._call(name, self._handle, *head, *tail, _pointer(workspace), size)

    def _batched(
        self, states: Array, order: Array, block: Block, matrices: Array
    ) -> Callable[[], None]:
        rows, size = states.shape
        layout = (_COMPLEX_128, size.bit_length() - 1, c_uint32(rows), c_int64(size))
        source = (_MATRIX_INDEXED, _pointer(order), _pointer(matrices), *_FORM, c_uint32(rows))
        return self._apply("ApplyMatrixBatched", (_pointer(states), *layout, *source), block)

    def _alone(self, state: Array, block: Block, matrix: Array) -> Callable[[], None]:
        layout = (_COMPLEX_128, state.size.bit_length() - 1)
        return self._apply(
            "ApplyMatrix", (_pointer(state), *layout, _pointer(matrix), *_FORM), block
        )

    def prepare(self, circuit: Circuit, table: Table, settings: Settings) -> Job:
        blocks = _blocks(circuit, int(settings["width"]))
        if sum(16 * 4 ** len(b.qubits) for b in blocks) * len(table) > self.card.free_bytes() / 2:
            raise MemoryError("the fused matrices would take over half of the free memory")
        on_card = cupy.asarray(table)
        fused = [(block, fuse(cupy, block, on_card)) for block in blocks]
        states = cupy.empty((len(table), 2**circuit.qubits), cupy.complex128)
        out = cupy.empty(states.shape)
        order = cupy.arange(len(table), dtype=cupy.int32)
        if settings["call"] == "batched":
            steps = [self._batched(states, order, *entry) for entry in fused]
        else:
            steps = [
                self._alone(state, block, matrices[row])
                for row, state in enumerate(states)
                for block, matrices in fused
            ]

        # The steps hold only addresses, so `kept` keeps their arrays alive.
        def run(kept: object) -> None:
            states.data.memset_async(0, states.nbytes)
            states[:, 0] = 1
            for step in steps:
                step()
            _square(states, out)
            self.card.wait()

        return Job(partial(run, (fused, order)), lambda: out)
