"""Programs as differentiable functions of JAX's arrays. Under jax.vmap a call stays one batch.

There are two primitives. `qvmap_run` is a batch of values or of derivatives, on XLA's own buffers.
`qvmap_tangent` is the linear map from tangents of the inputs to those of the values: forward mode
evaluates it through the Jacobian, and reverse mode transposes it into one adjoint sweep.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.experimental
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

import qvmap
from qvmap import _bridge
from qvmap._differentiable import Differentiable

__all__ = ["function"]

# The runtime's tables are of doubles, whether or not JAX has them switched on.
_with_doubles = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64

_run_p = Primitive("qvmap_run")
_run_p.multiple_results = True
_tangent_p = Primitive("qvmap_tangent")
_tangent_p.multiple_results = True


def _run(
    run: qvmap.Function,
    tables: Sequence[Any],
    rows: int,
    cotangents: Sequence[Any] = (),
    of: Differentiable | None = None,
) -> Sequence[Any]:
    """`of` is given where `run` is its values, which alone have derivatives."""
    dtypes = tuple(map(jax.dtypes.canonicalize_dtype, run.dtypes))
    results: Sequence[Any] = _run_p.bind(
        *tables, *cotangents, run=run, rows=rows, count=len(tables), dtypes=dtypes, of=of
    )
    return results


def _run_shapes(*_: Any, run: qvmap.Function, rows: int, dtypes: Any, **__: Any) -> list[Any]:
    return [jax.core.ShapedArray((rows, *s), d) for s, d in zip(run.shapes, dtypes, strict=True)]


def _widen(table: Any) -> Any:
    return jnp.asarray(table, jnp.complex128 if jnp.iscomplexobj(table) else jnp.float64)


def _run_now(
    *tables: Any, run: qvmap.Function, rows: int, count: int, dtypes: Any, **_: Any
) -> list[Any]:
    with _with_doubles(True):
        arrays = list(map(_widen, tables))
        results = run(*arrays[:count], cotangents=arrays[count:], rows=rows)
        return [jnp.asarray(result, dtype) for result, dtype in zip(results, dtypes, strict=True)]


def _run_lowering(
    on_gpu: bool, context: Any, *operands: Any, run: qvmap.Function, rows: int, count: int, **_: Any
) -> Any:
    def callback(execution: Any, out: Sequence[Any], *arrays: Any) -> None:
        if not on_gpu:
            out, arrays = list(map(np.asarray, out)), tuple(map(np.asarray, arrays))
        stream = execution.stream if on_gpu else None
        run(*arrays[:count], cotangents=arrays[count:], out=tuple(out), rows=rows, stream=stream)

    def body(*tables: Any) -> list[Any]:
        pairs = zip(run.shapes, run.dtypes, strict=True)
        shapes = [jax.ShapeDtypeStruct((rows, *shape), dtype) for shape, dtype in pairs]
        results = buffer_callback(callback, shapes)(*map(_widen, tables))
        return [r.astype(aval.dtype) for r, aval in zip(results, context.avals_out, strict=True)]

    with _with_doubles(True):
        return mlir.lower_fun(body)(context, *operands)


def _run_batched(
    tables: Sequence[Any], axes: Sequence[int | None], *, rows: int, **parameters: Any
) -> tuple[list[Any], list[int]]:
    size = next(t.shape[axis] for t, axis in zip(tables, axes, strict=True) if axis is not None)
    folded = _bridge.fold_axis(jnp, tables, axes, size, rows)
    results = _run_p.bind(*folded, rows=size * rows, **parameters)
    return [r.reshape((size, rows, *r.shape[1:])) for r in results], [0] * len(results)


def _wrt(tables: Sequence[Any], wanted: Sequence[bool]) -> tuple[int, ...]:
    return _bridge.wanted_columns([table.shape[1] for table in tables], wanted)


def _contract(of: Differentiable, jacobian: Any, tangents: Sequence[Any]) -> list[Any]:
    joined = _bridge.join_tangents(jnp, tangents, len(jacobian)).astype(jacobian.dtype)
    return of.split_values((jacobian * joined[:, None]).sum(2))


def _run_jvp(
    tables: Sequence[Any], tangents: Sequence[Any], *, rows: int, of: Any, **_: Any
) -> tuple[Sequence[Any], Sequence[Any]]:
    if of is None:
        raise qvmap.UnsupportedError(_bridge.FIRST_ORDER_ONLY)
    wanted = tuple(not isinstance(tangent, ad.Zero) for tangent in tangents)
    given = [tangent for tangent in tangents if not isinstance(tangent, ad.Zero)]
    if of.widths == [1]:
        # A single value's gradient comes with it, which saves the backward sweep its forward run.
        *values, jacobian = _run(of.jacobian(_wrt(tables, wanted), values=True), tables, rows)
        return values, _contract(of, jacobian, given)
    values = list(_run(of.values, tables, rows, of=of))
    dtypes = tuple(value.dtype for value in values)
    return values, _tangent_p.bind(*tables, *given, of=of, rows=rows, wanted=wanted, dtypes=dtypes)


def _tangent_shapes(*_: Any, of: Differentiable, rows: int, dtypes: Any, **__: Any) -> list[Any]:
    return _run_shapes(run=of.values, rows=rows, dtypes=dtypes)


def _tangent(
    *arrays: Any, of: Differentiable, rows: int, wanted: Sequence[bool], **_: Any
) -> list[Any]:
    tables, tangents = arrays[: len(wanted)], arrays[len(wanted) :]
    (jacobian,) = _run(of.jacobian(_wrt(tables, wanted)), tables, rows)
    return _contract(of, jacobian, tangents)


def _tangent_batched(
    arrays: Sequence[Any], axes: Sequence[int | None], **parameters: Any
) -> tuple[list[Any], list[int]]:
    results = jax.vmap(functools.partial(_tangent, **parameters), tuple(axes))(*arrays)
    return results, [0] * len(results)


def _tangent_transposed(
    cotangents: Sequence[Any],
    *arrays: Any,
    of: Differentiable,
    rows: int,
    wanted: Sequence[bool],
    **_: Any,
) -> list[Any]:
    tables = arrays[: len(wanted)]
    # JAX pairs a complex cotangent with a tangent without conjugating either.
    conjugates = [jnp.conj(ad.instantiate_zeros(cotangent)) for cotangent in cotangents]
    (gradient,) = _run(of.vjp(_wrt(tables, wanted)), tables, rows, conjugates)
    parts = _bridge.split_gradient(gradient, [table.shape for table in tables], wanted)
    given = [p.astype(table.dtype) for p, table in zip(parts, tables, strict=True) if p is not None]
    tangents = zip(given, arrays[len(wanted) :], strict=True)
    return [None] * len(tables) + [p if ad.is_undefined_primal(t) else None for p, t in tangents]


def _refuse_second_derivative(*_: Any, **__: Any) -> None:
    raise qvmap.UnsupportedError(_bridge.FIRST_ORDER_ONLY)


_run_p.def_abstract_eval(_run_shapes)
_run_p.def_impl(_run_now)
mlir.register_lowering(_run_p, functools.partial(_run_lowering, False), platform="cpu")
mlir.register_lowering(_run_p, functools.partial(_run_lowering, True), platform="cuda")
batching.primitive_batchers[_run_p] = _run_batched
ad.primitive_jvps[_run_p] = _run_jvp

_tangent_p.def_abstract_eval(_tangent_shapes)
_tangent_p.def_impl(_tangent)
mlir.register_lowering(_tangent_p, mlir.lower_fun(_tangent))
batching.primitive_batchers[_tangent_p] = _tangent_batched
ad.primitive_transposes[_tangent_p] = _tangent_transposed
ad.primitive_jvps[_tangent_p] = _refuse_second_derivative


def apply(function: Differentiable, tables: Sequence[Any], rows: int) -> Sequence[Any]:
    """The results of a batch whose inputs are tables already."""
    return _run(function.values, tables, rows, of=function)


def _real(name: str, value: Any) -> Any:
    array = _bridge.convert(name, jnp.asarray, value)
    _bridge.refuse_complex(name, jnp.iscomplexobj(array))
    return array if jnp.issubdtype(array.dtype, jnp.floating) else array.astype(float)


# Pickles of `function`'s results name it.
def _call(bridge: _bridge.Bridge, /, *given: Any, initial_state: Any = None, **named: Any) -> Any:
    arrays, named = _bridge.by_name(given, named)
    positional = [_real(f"argument {index + 1}", array) for index, array in enumerate(arrays)]
    named = {name: _real(name, value) for name, value in named.items()}
    if initial_state is not None:
        initial_state = _bridge.convert("initial_state", jnp.asarray, initial_state)
        initial_state = initial_state.astype(jnp.result_type(initial_state, 1j))
    states = [] if initial_state is None else [initial_state.real]
    dtype = jnp.result_type(1.0, *positional, *named.values(), *states)
    complex_dtype = jnp.promote_types(dtype, jnp.complex64)
    return jax.tree.map(
        lambda result: result.astype(complex_dtype if jnp.iscomplexobj(result) else dtype),
        bridge.call(jnp, apply, positional, named, initial_state),
    )


def function(program: Any, measurements: Any = None) -> Callable[..., Any]:
    """A function from a program's inputs to its results for jax.jit, vmap, grad and their kin.

    `program` is a Program, or what qvmap.compile takes. `measurements` is an observable or a list
    of them; or a Probs (the default), Expval, Variance or State; or a list of those, for a tuple.

    The function takes arrays whose last axes, side by side, hold the inputs, or the inputs by name,
    and `initial_state=`. All other axes broadcast, and are one batch with those of any vmap. The
    results have the arguments' device and precision.
    """
    return functools.partial(_call, _bridge.Bridge(program, measurements))
