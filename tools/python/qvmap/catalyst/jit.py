"""The decorator: Catalyst's tracer, in front of qvmap's passes and runtime."""

import functools
import inspect
import threading
import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import catalyst
import jax
import numpy as np
from catalyst.jax_extras import get_implicit_and_explicit_flat_args
from catalyst.tracing.contexts import EvaluationContext
from catalyst.tracing.type_signatures import (
    TypeCompatibility,
    merge_static_args,
    split_static_args,
    typecheck_signatures,
    verify_static_argnums,
)
from jax._src import source_info_util

from .. import Error, _devices
from ..errors import InputTypeError, warn
from .callees import own_callees
from .device import traced_devices
from .module import Module
from .rules import keep_derivative_rules
from .statics import static_key
from .tracer import any_diff_method
from .traces import find_or_trace
from .transforms import Flat, as_jax_function

# So that an error names the user's line, wherever the package lies.
source_info_util.register_exclusion(__file__.rpartition("catalyst")[0])  # type: ignore[no-untyped-call, unused-ignore]

_PLACEMENT = ("device", "threads", "memory_limit", "jit", "cache")
_LAST_TRACE = ("jaxpr", "out_type", "out_treedef", "c_sig", "mlir_module")
_FOR_CATALYSTS_COMPILER = ("pipelines", "keep_intermediate", "pass_plugins", "dialect_plugins")

# Tracing patches PennyLane's classes for the whole process.
_tracing = threading.RLock()


@dataclass
class _Program:
    """The function as traced for one signature."""

    types: Any  # of the positional arguments that are not static, and of the keywords
    module: Module
    result_tree: Any
    result_types: list[Any]
    is_explicit: list[bool]  # an implicit result is the extent of another
    for_jax: Flat | None = None
    is_shared: bool = False  # its places are those of an equal function


def _contexts(placement: dict[str, Any]) -> _devices.Contexts:
    return _devices.contexts(
        placement.get("device", "auto"),
        placement.get("threads"),
        placement.get("memory_limit"),
        placement.get("jit", "auto"),
        placement.get("cache", True),
    )


def _type_of(leaf: Any) -> Hashable:
    if type(leaf) is np.ndarray:
        return leaf.shape, leaf.dtype, False
    aval = leaf if isinstance(leaf, jax.core.ShapedArray) else jax.typeof(leaf)
    return aval.shape, aval.dtype, aval.weak_type


class QJIT(catalyst.QJIT):  # type: ignore[misc]
    """What `qjit` returns."""

    def __init__(self, fn: Callable[..., Any], options: Any, placement: dict[str, Any]) -> None:
        self._placement = placement
        self._programs: dict[Hashable, _Program] = {}
        self._elastic: list[tuple[Hashable, _Program]] = []
        super().__init__(fn, options)

    @property
    def mlir(self) -> str | None:
        """The last trace, in the generic form that qrun and qopt read."""
        if not self.mlir_module:
            return None
        return str(self.mlir_module.operation.get_asm(print_generic_op_form=True))

    @property
    def mlir_opt(self) -> str:
        raise AttributeError("Catalyst's compiler does not run; give .mlir to qopt --qv-lower-vmap")

    @property
    def llvmir(self) -> str:
        raise AttributeError("Catalyst's compiler does not run; give .mlir to qopt --emit=llvm")

    @property
    def _options(self) -> dict[str, Any]:
        """With those of the last trace's first qvmap.qubit."""
        return {**next(iter(self._devices), {}), **self._placement}

    def aot_compile(self) -> None:
        self._elastic.append(((), self._share(self.user_sig, {})))

    def jit_compile(self, args: Sequence[Any], **kwargs: Any) -> bool:
        self._find(tuple(args), kwargs)
        return False

    def capture(self, args: Sequence[Any], **kwargs: Any) -> Any:
        with _tracing, any_diff_method(), own_callees(), traced_devices() as self._devices:
            return super().capture(args, **kwargs)

    def generate_ir(self) -> Any:
        with _tracing, any_diff_method(), own_callees(), keep_derivative_rules(self.jaxpr.jaxpr):
            return super().generate_ir()

    def _compile(self, args: Sequence[Any], kwargs: dict[str, Any]) -> _Program:
        with _tracing:
            self.jaxpr, self.out_type, self.out_treedef, self.c_sig = self.capture(args, **kwargs)
            if any(
                jax.dtypes.issubdtype(a.dtype, jax.dtypes.prng_key) for a in self.jaxpr.in_avals
            ):
                raise InputTypeError(
                    f"{self.__name__}: an argument is a typed random key; expected a raw one, from "
                    "jax.random.PRNGKey or jax.random.key_data"
                )
            self.mlir_module = self.generate_ir()
            text = self.mlir_module.operation.get_asm(
                print_generic_op_form=True, enable_debug_info=True
            )
            dynamic, _ = split_static_args(args, self.compile_options.static_argnums)
            types = jax.tree.map(jax.api_util.shaped_abstractify, (tuple(dynamic), kwargs))
            result_tree, results = self.out_treedef, self.out_type
            contexts, cache = _contexts(self._options), self._options.get("cache", True)
        return _Program(
            types,
            Module(f"<{self.__name__}>", text, contexts, cache),
            result_tree,
            [aval for aval, is_explicit in results if is_explicit],
            [is_explicit for _, is_explicit in results],
        )

    def _share(self, args: Sequence[Any], kwargs: dict[str, Any]) -> _Program:
        def trace() -> tuple[tuple[_Program, dict[str, Any]], int]:
            program = self._compile(args, kwargs)
            last = {name: getattr(self, name) for name in _LAST_TRACE}
            return (program, last), program.module.text_size

        with _tracing:
            (program, last), is_shared = find_or_trace(self, args, kwargs, trace)
            for name, value in last.items():
                setattr(self, name, value)
        return replace(program, is_shared=is_shared)

    def _own_error(self, args: Any, kwargs: dict[str, Any], leaves: list[Any]) -> Error | None:
        """A failed run's error at this function's line, which only a trace of its own has."""
        try:
            self._run(self._compile(args, kwargs), *leaves)
        except Error as error:
            return error
        return None

    def _fit(self, statics: Hashable, dynamic: tuple[Any, ...]) -> _Program | None:
        """The program that was declared by annotations, or that has abstracted axes."""
        types = jax.tree.map(jax.api_util.shaped_abstractify, dynamic)
        for own, program in self._elastic:
            if own != statics or program.types[1] or len(program.types[0]) != len(types):
                continue
            fit = typecheck_signatures(
                program.types[0], types, self.compile_options.abstracted_axes
            )
            if fit != TypeCompatibility.NEEDS_COMPILATION:
                return program
        return None

    def _find(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[_Program, list[Any]]:
        """Also gives the arrays among the arguments."""
        options = self.compile_options
        dynamic: tuple[Any, ...] = args
        statics: tuple[Any, ...] = ()
        if options.static_argnums:
            verify_static_argnums(args, options.static_argnums)
            dynamic, values = split_static_args(args, options.static_argnums)
            statics = tuple(map(static_key, values))
        leaves, tree = jax.tree.flatten((dynamic, kwargs))
        try:
            key = statics, tree, tuple(map(_type_of, leaves))
            program = self._programs.get(key)
        except TypeError as error:
            raise InputTypeError(
                f"{self.__name__}: expected arguments that are arrays or numbers, or static and "
                f"hashable: {error}"
            ) from error
        if program is None and not kwargs:
            program = self._fit(statics, dynamic)
        if program is None:
            if self.user_sig and not options.static_argnums:
                warnings.warn(
                    f"the arguments do not fit the annotations of {self.__name__}, so it is "
                    "traced again",
                    stacklevel=3,
                )
            program = self._share(args, kwargs)
            if options.abstracted_axes is not None:
                self._elastic.append((statics, program))
        if options.abstracted_axes is None:
            self._programs[key] = program
        return program, leaves

    def _run(self, program: _Program, *leaves: Any) -> list[Any]:
        types, tree = jax.tree.flatten(program.types)
        arrays = [np.asarray(leaf, each.dtype) for leaf, each in zip(leaves, types, strict=True)]
        if self.compile_options.abstracted_axes is not None:
            args, kwargs = jax.tree.unflatten(tree, jax.device_put(arrays, may_alias=True))
            arrays = get_implicit_and_explicit_flat_args(
                self.compile_options.abstracted_axes, *args, **kwargs
            )
        results = zip(program.module(arrays), program.is_explicit, strict=True)
        return [result for result, is_explicit in results if is_explicit]

    def _for_jax(self, program: _Program, args: tuple[Any, ...]) -> Flat:
        static_argnums = self.compile_options.static_argnums
        # The closure outlives this call, and must not keep its tracers.
        statics = [arg if i in (static_argnums or ()) else None for i, arg in enumerate(args)]

        def trace(*leaves: Any) -> list[Any]:
            dynamic, kwargs = jax.tree.unflatten(jax.tree.structure(program.types), leaves)
            merged = merge_static_args(dynamic, statics, static_argnums)
            return list(jax.tree.leaves(self(*merged, **kwargs)))

        def jit(function: Flat) -> QJIT:
            return qjit(function, capture=self.compile_options.capture, **self._placement)

        run = functools.partial(self._run, program)
        return as_jax_function(run, trace, program.result_types, jit)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if kwargs and (self.compile_options.static_argnums or self.user_sig):
            bound = inspect.signature(self.original_function).bind(*args, **kwargs)
            args, kwargs = bound.args, bound.kwargs
        if _tracing.acquire(blocking=False):
            try:
                # Catalyst's state is the process's, so it is this thread's only under the lock.
                if EvaluationContext.is_tracing():
                    return super().__call__(*args, **kwargs)
            finally:
                _tracing.release()
        program, leaves = self._find(args, kwargs)
        if any(isinstance(leaf, jax.core.Tracer) for leaf in leaves):
            program.for_jax = program.for_jax or self._for_jax(program, args)
            results = program.for_jax(*leaves)
        else:
            try:
                arrays = self._run(program, *leaves)
            except Error as error:
                own = self._own_error(args, kwargs, leaves) if program.is_shared else None
                raise own or error from error.__cause__
            results = [jax.device_put(each, may_alias=True) for each in arrays]
        return jax.tree.unflatten(program.result_tree, results)


@overload
def qjit(fn: Callable[..., Any], /, **options: Any) -> QJIT: ...
@overload
def qjit(fn: None = None, /, **options: Any) -> Callable[[Callable[..., Any]], QJIT]: ...


def qjit(fn: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Stands in for `catalyst.qjit`, and takes its options.

    It also takes `device`, `threads`, `memory_limit`, `cache` and `jit`, as `qvmap.compile` does.
    By default they are those of the first qvmap.qubit in the function. With `cache=False` it shares
    nothing with an equal function.
    """
    if fn is None:
        return functools.partial(qjit, **options)
    placement = {name: options.pop(name) for name in _PLACEMENT if name in options}
    _contexts(placement)
    defaults = {
        name: parameter.default
        for name, parameter in inspect.signature(catalyst.qjit).parameters.items()
        if name != "fn"
    }
    for name, value in options.items():
        if name not in defaults:
            raise InputTypeError(f"qjit has no option {name!r}")
        if name in _FOR_CATALYSTS_COMPILER and value:
            warn(f"{name} is ignored: it is for Catalyst's compiler, which does not run")
    return QJIT(fn, catalyst.CompileOptions(**{**defaults, **options}), placement)
