"""A compiled function under JAX's own jit, vmap and derivatives.

`qvmap_qjit_tangent` is the linear map from tangents of the arguments to those of the results.
Forward mode evaluates it by Catalyst's jvp, and reverse mode transposes it into Catalyst's vjp.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import catalyst
import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ..errors import UnsupportedError

Flat = Callable[..., list[Any]]

# Its operands are `count` arguments and then tangents. `push` takes those, and `pull` takes the
# arguments and then cotangents.
_tangent_p = Primitive("qvmap_qjit_tangent")
_tangent_p.multiple_results = True


def _tangent(*arrays: Any, push: Flat, **_: Any) -> list[Any]:
    return push(*arrays)


def _tangent_batched(
    arrays: Sequence[Any], axes: Sequence[Any], *, push: Flat, pull: Flat, types: Any, count: int
) -> tuple[list[Any], list[int]]:
    pairs = list(zip(arrays, axes, strict=True))
    size = next(array.shape[axis] for array, axis in pairs if axis is not None)
    results = _tangent_p.bind(
        *(batching.bdim_at_front(array, axis, size) for array, axis in pairs),
        push=jax.vmap(push),
        pull=jax.vmap(pull),
        types=tuple(each.update(shape=(size, *each.shape)) for each in types),
        count=count,
    )
    return results, [0] * len(results)


def _tangent_transposed(
    cotangents: Sequence[Any], *arrays: Any, pull: Flat, count: int, **_: Any
) -> list[Any]:
    found = pull(*arrays[:count], *map(ad.instantiate_zeros, cotangents))
    pairs = zip(found, arrays[count:], strict=True)
    return [None] * count + [each if ad.is_undefined_primal(t) else None for each, t in pairs]


def _refuse_second_derivative(*_: Any, **__: Any) -> None:
    raise UnsupportedError(
        "JAX gets only first derivatives of a qjit function; within it, "
        'catalyst.jacobian(catalyst.grad(f), method="fd") is a Hessian'
    )


_tangent_p.def_abstract_eval(lambda *_, types, **__: types)
_tangent_p.def_impl(_tangent)
mlir.register_lowering(_tangent_p, mlir.lower_fun(_tangent))
batching.primitive_batchers[_tangent_p] = _tangent_batched
ad.primitive_transposes[_tangent_p] = _tangent_transposed
ad.primitive_jvps[_tangent_p] = _refuse_second_derivative


def _real_parts(arrays: Sequence[Any]) -> list[Any]:
    """Catalyst differentiates only real results, so a complex one counts as two."""
    parts = []
    for each in arrays:
        if jnp.issubdtype(each.dtype, jnp.inexact):
            parts += [each.real, each.imag] if jnp.iscomplexobj(each) else [each]
    return parts


def _tangents_of(results: Sequence[Any], parts: Sequence[Any]) -> list[Any]:
    rest = iter(parts)

    def take(result: Any) -> Any:
        if not jnp.issubdtype(result.dtype, jnp.inexact):
            return np.zeros(result.shape, jax.dtypes.float0)
        return jax.lax.complex(next(rest), next(rest)) if jnp.iscomplexobj(result) else next(rest)

    return list(map(take, results))


def _types_of(arrays: Sequence[Any]) -> list[Any]:
    return [jax.core.ShapedArray(np.shape(each), jnp.result_type(each)) for each in arrays]


def _call_back(function: Flat, types: Sequence[Any], arrays: Sequence[Any]) -> list[Any]:
    return list(jax.pure_callback(function, list(types), *arrays, vmap_method="sequential"))


def as_jax_function(
    run: Flat, trace: Flat, result_types: Sequence[Any], jit: Callable[[Flat], Any]
) -> Flat:
    """`run` computes what `trace` traces. Both take and give flat lists of arrays."""
    part_types = _types_of(jax.eval_shape(_real_parts, result_types))

    def real_results(*arrays: Any) -> list[Any]:
        return _real_parts(trace(*arrays))

    @functools.cache
    def product(transform: Any, count: int, varied: tuple[int, ...]) -> Flat:
        def multiply(*operands: Any) -> list[Any]:
            arrays, vectors = operands[:count], list(operands[count:])
            return list(transform(real_results, arrays, vectors, argnums=varied)[1])

        multiply.__annotations__.clear()  # qjit would take them for a signature
        compiled = jit(multiply)

        def call(*operands: Any) -> list[Any]:
            # An error from within the callback would come out as one of XLA's.
            compiled.jit_compile(_types_of(operands))
            by = _types_of([operands[i] for i in varied])
            return _call_back(compiled, by if transform is catalyst.vjp else part_types, operands)

        first_order = jax.custom_jvp(call)
        first_order.defjvp(_refuse_second_derivative)
        return first_order  # type: ignore[no-any-return, unused-ignore]

    @jax.custom_jvp  # type: ignore[untyped-decorator, unused-ignore]
    def function(*arrays: Any) -> list[Any]:
        return _call_back(run, result_types, arrays)

    def jvp(arrays: Sequence[Any], tangents: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        zero = jax.custom_derivatives.SymbolicZero
        given = {i: each for i, each in enumerate(tangents) if not isinstance(each, zero)}
        parts = part_types and _tangent_p.bind(
            *arrays,
            *given.values(),
            push=product(catalyst.jvp, len(arrays), tuple(given)),
            pull=product(catalyst.vjp, len(arrays), tuple(given)),
            types=tuple(part_types),
            count=len(arrays),
        )
        return function(*arrays), _tangents_of(result_types, parts)

    function.defjvp(jvp, symbolic_zeros=True)
    return function  # type: ignore[no-any-return, unused-ignore]
