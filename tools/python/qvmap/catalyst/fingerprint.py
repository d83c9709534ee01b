"""A digest of all that tracing a function can read, where that can be told without running it.

The user's functions go in by their bytecode, constants, defaults, closures and the globals that
they name. What the frameworks define goes in by identity, and their objects by the state that
pickle would save. Anything else has no digest.
"""

import builtins
import dis
import hashlib
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import catalyst
import jax
import numpy as np

_LIBRARIES = frozenset(
    {"autograd", "catalyst", "jax", "jaxlib", "numpy", "pennylane", "pennylane_lightning", "qvmap"}
    | {"_operator", "builtins", "cmath", "collections", "copyreg", "functools", "itertools"}
    | {"_functools", "math", "operator"}
)

# What a wrapper copies from its function, and what a device or a QNode keeps only for its own runs.
_UNREAD = frozenset(
    {"__name__", "__qualname__", "__doc__", "__module__", "__annotations__", "__signature__"}
    | {"__type_params__"}
    | {"_rng", "_random", "_prng_key", "tracker", "_statevector", "_tape", "capture_cache"}
)

# Names, of attributes too, by which code reaches chance, files, the interpreter's own state, what
# the digest leaves out, or a trace that JAX made when the globals were different.
_IMPURE = frozenset(
    {"random", "load", "loadtxt", "genfromtxt", "fromfile", "fromregex", "memmap", "data"}
    | {"open", "input", "print", "breakpoint", "eval", "exec", "globals", "vars", "id", "getattr"}
    | {"__import__", "__globals__", "__dict__", "__code__", "locals", "dir", "hash", "attrgetter"}
    | {"RandomLayers", "datetime64", "read_structure", "jit", "pjit", "eval_shape", "make_jaxpr"}
    | _UNREAD
)
_READS_GLOBAL = frozenset({"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"})
_EFFECTS = frozenset({"STORE_GLOBAL", "DELETE_GLOBAL", "IMPORT_NAME"})

_HEAP_TYPE = 1 << 9
_PLAIN = frozenset({type(None), type(...), bool, int, str, bytes, range})


class UnhashableError(Exception):
    """The value may hold or do more than a digest would show."""


def _is_library(module: object) -> bool:
    parts = module.split(".") if isinstance(module, str) else [""]
    return parts[0] in _LIBRARIES and "random" not in parts


def _is_library_class(kind: Any) -> bool:
    # A class that exec makes claims to be built in.
    is_made = kind.__module__ == "builtins" and kind.__flags__ & _HEAP_TYPE
    is_library = isinstance(kind, type) and _is_library(kind.__module__) and not is_made
    return is_library and kind.__name__ not in _IMPURE


def _is_exported(value: object) -> bool:
    module, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    return (
        isinstance(name, str)
        and name not in _IMPURE
        and _is_library(module)
        and getattr(sys.modules.get(str(module)), name, None) is value
    )


def _globals_of(code: CodeType, shared: frozenset[str]) -> Iterator[str]:
    """`shared` are the variables that outlive a call."""
    if _IMPURE.intersection(code.co_names):
        raise UnhashableError
    for step in dis.get_instructions(code):
        if step.opname in _EFFECTS or (step.opname == "STORE_DEREF" and step.argval in shared):
            raise UnhashableError
        if step.opname in _READS_GLOBAL:
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_of(constant, shared.intersection(constant.co_freevars))


class Fingerprint:
    """Raises UnhashableError, or whatever pickling one of the objects raises."""

    def __init__(self, value: object) -> None:
        self._hash = hashlib.blake2b()
        self._seen: dict[int, tuple[int, object]] = {}
        self.pinned: list[object] = []
        """What went in by identity. The digest holds for as long as these live."""
        self._add(value)
        self.digest = self._hash.digest()
        self._seen.clear()

    def _word(self, *parts: object) -> None:
        self._hash.update(ascii(parts).encode())

    def _pin(self, value: object) -> None:
        self.pinned.append(value)
        self._word("is", id(value))

    def _all(self, kind: str, values: Iterable[object]) -> None:
        self._word(kind)
        for value in values:
            self._add(value)
        self._word("end")

    def _add(self, value: Any) -> None:
        kind = type(value)
        if kind in _PLAIN:
            self._word(value)
        elif kind in (float, complex):
            self._word(kind.__name__, np.array(value).tobytes())
        elif kind in (tuple, frozenset):
            self._all(kind.__name__, value)
        elif kind is CodeType:
            self._code(value)
        elif id(value) in self._seen:
            self._word("again", self._seen[id(value)][0])
        else:
            self._seen[id(value)] = len(self._seen), value
            self._object(value)

    def _object(self, value: Any) -> None:
        kind = type(value)
        if kind in (list, set):
            self._all(kind.__name__, value)
        elif kind is dict:
            self._all("dict", value.items())
        elif isinstance(value, np.ndarray | np.generic | jax.Array):
            self._array(value)
        elif isinstance(value, ModuleType | type):
            if not (
                _is_library(value.__name__) if kind is ModuleType else _is_library_class(value)
            ):
                raise UnhashableError
            self._pin(value)
        elif _is_exported(value):
            self._pin(value)
        elif kind is FunctionType:
            self._function(value)
        elif kind is MethodType:
            self._all("method", (value.__func__, value.__self__))
        elif isinstance(value, catalyst.QJIT):
            # Autograph works from the source's file, and from a copy that it made of a QNode.
            if value.compile_options.autograph:
                raise UnhashableError
            self._all("qjit", (kind, value.original_function, value.compile_options))
        elif isinstance(value, catalyst.CompileOptions):
            self._all("options", (item for item in vars(value).items() if item[0] != "logfile"))
        else:
            self._instance(value)

    def _array(self, value: Any) -> None:
        if isinstance(value, jax.core.Tracer) or not _is_library_class(type(value)):
            raise UnhashableError
        array = np.asarray(value)
        if array.dtype.hasobject:
            raise UnhashableError
        self._pin(type(value))
        self._word(str(array.dtype), array.shape, getattr(value, "weak_type", None))
        self._hash.update(array.tobytes())
        if isinstance(value, np.ndarray):
            self._state(getattr(value, "__dict__", {}))

    def _code(self, code: CodeType) -> None:
        counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
        keywords = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        self._word(code.co_code, code.co_exceptiontable, code.co_flags, counts, keywords)
        # A global goes in by its value, so that a helper may have any name.
        steps = dis.get_instructions(code)
        names = [s.argval for s in steps if s.opcode in dis.hasname and s.opname != "LOAD_GLOBAL"]
        self._word(names, len(code.co_varnames), len(code.co_cellvars))
        self._all("constants", code.co_consts)

    def _function(self, function: FunctionType) -> None:
        code, scope = function.__code__, function.__globals__
        if _is_library(scope.get("__name__")):
            if code.co_name in _IMPURE:
                raise UnhashableError
            self._pin(code)
        else:
            self._code(code)
            for name in _globals_of(code, frozenset(code.co_freevars)):
                self._add(scope[name] if name in scope else getattr(builtins, name))
        self._all("closure", (cell.cell_contents for cell in function.__closure__ or ()))
        self._all("defaults", (function.__defaults__, function.__kwdefaults__))
        self._state(vars(function))

    def _state(self, state: object) -> None:
        if type(state) is dict:
            self._all("state", (item for item in state.items() if item[0] not in _UNREAD))
        elif type(state) is tuple:
            self._word("parts", len(state))
            for part in state:
                self._state(part)
        else:
            self._add(state)

    def _instance(self, value: object) -> None:
        if not _is_library_class(type(value)):
            raise UnhashableError
        recipe = value.__reduce_ex__(4)
        if isinstance(recipe, str):
            # Pickle would find it by this name, which is enough only for NumPy's functions.
            if not isinstance(value, np.ufunc):
                raise UnhashableError
            self._pin(value)
            return
        maker, arguments, state, items, pairs, *_ = *recipe, None, None, None
        self._all("instance", (maker, arguments))
        self._state(state)
        self._all("items", items or ())
        self._all("pairs", pairs or ())
