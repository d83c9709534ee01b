"""The kinds of array, and how each is seen, made and converted where it lives.

A run follows CUDA's legacy default stream and ends before it returns. So naming that stream to
DLPack puts the run after the work that makes its arrays, and all later work follows the run.
"""

import contextlib
import functools
import math
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import View

_LEGACY_STREAM = 1
_DLPACK_GPUS = (2, 13)  # CUDA's own and managed memory
_CACHE_LINE = 64
_STREAMED_BYTES = 1 << 24  # the runtime writes more than this past the caches, if it is aligned


def _export(array: Any) -> View:
    stream = _LEGACY_STREAM if array.__dlpack_device__()[0] in _DLPACK_GPUS else None
    try:
        capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = array.__dlpack__(stream=stream)
    return View(capsule)


class Kind:
    """NumPy's arrays, and all that it can make one of."""

    is_mutable = True

    def adopt(self, array: Any) -> Any:
        """An input as a plain array of this kind."""
        if isinstance(array, np.ndarray) and hasattr(array, "mask") and array.mask.any():
            raise ValueError("some of its elements are masked")
        return np.asarray(array)

    def view(self, array: Any) -> View:
        return View(array)

    def empty(self, shape: tuple[int, ...], dtype: str, like: Any) -> Any:
        array = np.empty(shape, dtype)
        if array.nbytes < _STREAMED_BYTES:
            return array
        del array
        size = math.prod(shape) * np.dtype(dtype).itemsize
        block = np.empty(size + _CACHE_LINE, np.uint8)
        start = -View(block).address % _CACHE_LINE
        return block[start : start + size].view(dtype).reshape(shape)

    def dense(self, array: Any, dtype: str) -> Any:
        """A row-major copy."""
        return np.array(array, dtype, order="C")

    def holds(self, array: Any) -> str | None:
        """'real' or 'complex', or None if its elements are not numbers."""
        letter = array.dtype.kind
        if letter == "V" and np.can_cast(array.dtype, np.float64):  # such as bfloat16
            return "real"
        return "complex" if letter == "c" else "real" if letter in "biuf" else None

    def assign(self, array: Any, values: Any) -> None:
        array[...] = values

    def mark_written(self, array: Any) -> None:
        """Tells the library that a run has changed the array."""

    def norms(self, array: Any) -> Any:
        """Along the last axis of a complex array, in NumPy. None if it cannot tell."""
        parts = array.real, array.imag
        return np.sqrt(sum(np.einsum("...i,...i", part, part) for part in parts))

    def finish(self, array: Any, may_narrow: bool) -> Any:
        """A filled array as its library's users expect it."""
        return array

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)


class _Cupy(Kind):
    def adopt(self, array: Any) -> Any:
        return array

    def view(self, array: Any) -> View:
        with array.device:
            return _export(array)

    def empty(self, shape: tuple[int, ...], dtype: str, like: Any) -> Any:
        with like.device:
            return sys.modules["cupy"].empty(shape, dtype)

    def dense(self, array: Any, dtype: str) -> Any:
        with array.device:
            return array.astype(dtype, order="C")

    def assign(self, array: Any, values: Any) -> None:
        with array.device:
            array[...] = values

    def norms(self, array: Any) -> Any:
        with array.device:
            return sys.modules["cupy"].linalg.norm(array, axis=-1).get()

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.get())


class _Torch(Kind):
    def adopt(self, array: Any) -> Any:
        return array.detach().resolve_conj().resolve_neg()

    def view(self, array: Any) -> View:
        if array.is_neg():
            raise BufferError("it has the negative bit set")
        if not array.is_cuda:
            return _export(array)
        with sys.modules["torch"].cuda.device(array.device):
            return _export(array)

    def empty(self, shape: tuple[int, ...], dtype: str, like: Any) -> Any:
        torch = sys.modules["torch"]
        return torch.empty(shape, dtype=getattr(torch, dtype), device=like.device)

    def dense(self, array: Any, dtype: str) -> Any:
        return self.empty(array.shape, dtype, array).copy_(array)

    def holds(self, array: Any) -> str | None:
        return "complex" if array.is_complex() else "real"

    def mark_written(self, array: Any) -> None:
        if not array.is_inference():
            sys.modules["torch"].autograd.graph.increment_version(array)

    def norms(self, array: Any) -> Any:
        return self.to_numpy(sys.modules["torch"].linalg.vector_norm(array, dim=-1))

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.cpu().numpy())


class _Jax(Kind):
    """Results go into a new array of JAX's own, before anything else has seen it."""

    is_mutable = False

    @contextlib.contextmanager
    def _wide_numpy(self) -> Iterator[Any]:
        jax = sys.modules["jax"]
        enable_x64 = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64
        with enable_x64(True), jax.ensure_compile_time_eval():
            yield jax.numpy

    def adopt(self, array: Any) -> Any:
        if isinstance(array, sys.modules["jax"].core.Tracer):
            raise TypeError("JAX is tracing it, so it has no values; use qvmap.jax")
        return array

    def view(self, array: Any) -> View:
        return _export(array)

    def empty(self, shape: tuple[int, ...], dtype: str, like: Any) -> Any:
        with self._wide_numpy() as jnp, sys.modules["jax"].default_device(like.device):
            array = jnp.zeros(shape, dtype)
            return sys.modules["jax"].device_put(array, like.device) if like.committed else array

    def dense(self, array: Any, dtype: str) -> Any:
        with self._wide_numpy() as jnp:
            return jnp.array(array, dtype)

    def norms(self, array: Any) -> Any:
        with self._wide_numpy() as jnp:
            return np.asarray(jnp.linalg.norm(array, axis=-1))

    def finish(self, array: Any, may_narrow: bool) -> Any:
        dtype = sys.modules["jax"].dtypes.canonicalize_dtype(array.dtype)
        return self.dense(array, dtype) if may_narrow and dtype != array.dtype else array


class _Other(Kind):
    """Any other producer of DLPack. It gets its own kind back if it follows the array API."""

    def adopt(self, array: Any) -> Any:
        if hasattr(array, "__array_namespace__") or array.__dlpack_device__()[0] in _DLPACK_GPUS:
            return array
        return np.from_dlpack(array)

    def view(self, array: Any) -> View:
        return _export(array)

    def empty(self, shape: tuple[int, ...], dtype: str, like: Any) -> Any:
        if not hasattr(like, "__array_namespace__"):
            return super().empty(shape, dtype, like)
        xp = like.__array_namespace__()
        return xp.empty(shape, dtype=getattr(xp, dtype), device=like.device)

    def dense(self, array: Any, dtype: str) -> Any:
        if not hasattr(array, "__array_namespace__"):
            raise TypeError(f"only its own library can make it a dense array of {dtype}")
        xp = array.__array_namespace__()
        copy = self.empty(array.shape, dtype, array)
        copy[...] = xp.astype(array, copy.dtype)
        return copy

    def holds(self, array: Any) -> str | None:
        return "complex" if "complex" in str(self.view(array).dtype) else "real"

    def norms(self, array: Any) -> Any:
        if not hasattr(array, "__array_namespace__"):
            return None
        return np.sqrt(self.to_numpy(array.__array_namespace__().sum(abs(array) ** 2, axis=-1)))

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.from_dlpack(array, device="cpu")


NUMPY = Kind()
_LIBRARIES = (("cupy", "ndarray", _Cupy()), ("torch", "Tensor", _Torch()))
_JAX, _OTHER = _Jax(), _Other()


@functools.lru_cache(maxsize=64)
def kind_of(array_type: type) -> Kind:
    """Imports nothing: who has a library's array has imported it."""
    if issubclass(array_type, np.ndarray):
        return NUMPY
    for module, name, kind in _LIBRARIES:
        if issubclass(array_type, getattr(sys.modules.get(module), name, ())):
            return kind
    # JAX's arrays and tracers have no public base class that issubclass knows.
    homes = {base.__module__.partition(".")[0] for base in array_type.__mro__}
    if not homes.isdisjoint(("jax", "jaxlib")) and hasattr(array_type, "sharding"):
        return _JAX
    return _OTHER if hasattr(array_type, "__dlpack__") else NUMPY
