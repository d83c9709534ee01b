"""A compiled function under JAX's own jit, vmap and grad."""

from collections.abc import Callable, Sequence
from typing import Any

import catalyst
import jax
import jax.numpy as jnp
import numpy as np

Flat = Callable[..., list[Any]]


def _is_real(array: Any) -> bool:
    return bool(jnp.issubdtype(array.dtype, jnp.floating))


def _call_back(function: Flat, types: Sequence[Any], arrays: Sequence[Any]) -> Any:
    return jax.pure_callback(function, list(types), *arrays, vmap_method="sequential")


def as_jax_function(
    run: Flat, trace: Flat, result_types: Sequence[Any], jit: Callable[[Flat], Flat]
) -> Flat:
    """`run` computes what `trace` traces. Both take and give flat lists of arrays."""
    real = [i for i, each in enumerate(result_types) if _is_real(each)]
    pullbacks: dict[tuple[int, ...], Flat] = {}

    def real_results(*arrays: Any) -> list[Any]:
        results = trace(*arrays)
        return [results[i] for i in real]

    def pullback_by(varied: tuple[int, ...]) -> Flat:
        def pull_back(*operands: Any) -> list[Any]:
            arrays, cotangents = operands[: -len(real)], list(operands[-len(real) :])
            return list(catalyst.vjp(real_results, arrays, cotangents, argnums=varied)[1])

        pull_back.__annotations__.clear()  # qjit would take them for a signature
        return pullbacks.setdefault(varied, jit(pull_back))

    @jax.custom_vjp  # type: ignore[untyped-decorator, unused-ignore]
    def function(*arrays: Any) -> list[Any]:
        return list(_call_back(run, result_types, arrays))

    def forward(*primals: Any) -> tuple[list[Any], tuple[dict[int, Any], list[Any]]]:
        arrays = [primal.value for primal in primals]
        varied = {i: primal.value for i, primal in enumerate(primals) if primal.perturbed}
        return function(*arrays), (varied, arrays)

    def backward(saved: tuple[dict[int, Any], list[Any]], cotangents: list[Any]) -> tuple[Any, ...]:
        varied, arrays = saved
        given = [
            np.zeros(result_types[i].shape, result_types[i].dtype)
            if isinstance(cotangents[i], jax.custom_derivatives.SymbolicZero)
            else cotangents[i]
            for i in real
        ]
        for i, (cotangent, each) in enumerate(zip(cotangents, result_types, strict=True)):
            is_used = not isinstance(cotangent, jax.custom_derivatives.SymbolicZero)
            if is_used and jnp.issubdtype(each.dtype, jnp.complexfloating):
                raise TypeError(f"result {i} is complex, and Catalyst differentiates real ones")
        found = _call_back(pullback_by(tuple(varied)), list(varied.values()), [*arrays, *given])
        by_index = dict(zip(varied, found, strict=True))
        return tuple(by_index.get(i) for i in range(len(arrays)))

    function.defvjp(forward, backward, symbolic_zeros=True)
    return function  # type: ignore[no-any-return, unused-ignore]
