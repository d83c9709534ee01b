"""What a function tells JAX about its own derivative, which Catalyst's lowering would drop.

A stop_gradient and a custom_jvp become plain code with the same values and that derivative. No code
does what a custom_vjp may, such as clipping a cotangent, so differentiating one is an error.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from catalyst import jax_primitives
from catalyst.utils.patching import Patcher
from jax._src import ad_util, core, custom_derivatives, source_info_util
from jax._src.interpreters import mlir
from jax._src.lib.mlir import ir
from jax._src.lib.mlir.dialects import hlo

from ..errors import CompileError

_DERIVATIVES = (
    jax_primitives.grad_p,
    jax_primitives.value_and_grad_p,
    jax_primitives.vjp_p,
    jax_primitives.jvp_p,
)
_CAPTURED_DERIVATIVES = (
    jax_primitives.pl_jac_prim,
    jax_primitives.pl_value_and_grad_prim,
    jax_primitives.pl_vjp_prim,
    jax_primitives.pl_jvp_prim,
)
_CUSTOM_CALLS = (custom_derivatives.custom_jvp_call_p, custom_derivatives.custom_vjp_call_p)
_CALLS = ("jit", "func", "quantum_kernel")


def _through_integers(value: Any) -> Any:
    """The same bits, by a way that no derivative takes. Two casts alone would be folded."""
    floats = value.type
    if ir.ComplexType.isinstance(floats.element_type):
        return hlo.complex(_through_integers(hlo.real(value)), _through_integers(hlo.imag(value)))
    integer = ir.IntegerType.get_signless(floats.element_type.width)
    bits = hlo.bitcast_convert(ir.RankedTensorType.get(floats.shape, integer), value)
    return hlo.bitcast_convert(floats, hlo.minimum(bits, hlo.maximum(bits, hlo.not_(bits))))


def _zero_that_follows(value: Any) -> Any:
    return jnp.where(jnp.isfinite(value), value - jax.lax.stop_gradient(value), 0)


def _linearized(*operands: Any, **params: Any) -> list[Any]:
    """A custom_jvp's values, plus the zeros that its rule makes of a move of length zero."""
    primitive = custom_derivatives.custom_jvp_call_p
    point = jax.lax.stop_gradient(operands)
    moving = [i for i, each in enumerate(operands) if jnp.issubdtype(each.dtype, jnp.inexact)]

    def call(*moved: Any) -> Any:
        functions, rest = primitive.get_bind_params(params)
        given = dict(zip(moving, moved, strict=True))
        arguments = [given.get(i, each) for i, each in enumerate(point)]
        return primitive.bind(*functions, *arguments, **rest)

    moves = [_zero_that_follows(operands[i]) for i in moving]
    _, tangents = jax.jvp(call, [point[i] for i in moving], moves)
    # Subtracting keeps the sign of a value that is zero.
    return [
        value if each.dtype == jax.dtypes.float0 else value - _zero_that_follows(-each)
        for value, each in zip(
            core.jaxpr_as_fun(params["call_jaxpr"])(*point), tangents, strict=True
        )
    ]


def _source_of(params: dict[str, Any]) -> str:
    """Tells functions apart, but not their calls, which may share one lowering."""
    return str(params["call_jaxpr"].jaxpr.debug_info.func_src_info)


def _lower_custom_jvp(varied: set[str], context: Any, *operands: Any, **params: Any) -> Any:
    if _source_of(params) not in varied:
        return custom_derivatives._custom_jvp_vjp_call_lowering(context, *operands, **params)
    # A rule usually calls its function, which must then be lowered plainly, and not remembered so.
    module = context.module_context.replace(lowering_cache={}, cached_primitive_lowerings={})
    inner = context.replace(module_context=module)
    waiting = set(varied)
    varied.clear()
    results = mlir.lower_fun(_linearized)(inner, *operands, **params)
    varied.update(waiting)
    return results


def _own_variables(equation: Any) -> list[int]:
    """The operands by which an equation differentiates its function's code."""
    params = equation.params
    if equation.primitive in _DERIVATIVES and params["grad_params"].method != "fd":
        return list(params["grad_params"].expanded_argnums)
    if equation.primitive in _CAPTURED_DERIVATIVES and params["method"] != "fd":
        return list(params["argnums"])
    return []


def _functions_of(equation: Any) -> list[Any]:
    leaves = jax.tree.leaves(list(equation.params.values()))
    bare = (each.jaxpr if isinstance(each, core.ClosedJaxpr) else each for each in leaves)
    return [each for each in bare if isinstance(each, core.Jaxpr)]


def _holds_circuit(equation: Any) -> bool:
    return equation.primitive is jax_primitives.quantum_kernel_p or any(
        _holds_circuit(each) for inner in _functions_of(equation) for each in inner.eqns
    )


def _check_rule(equation: Any, order: int) -> None:
    if equation.primitive is custom_derivatives.custom_vjp_call_p:
        cause = "its custom_vjp rule; use custom_jvp or stop_gradient"
    elif _holds_circuit(equation):
        cause = "its custom_jvp rule, since it calls a QNode; use the plain function"
    elif order > 1:
        cause = 'its custom_jvp rule twice; give the outer derivative method="fd"'
    else:
        return
    frame = source_info_util.user_frame(equation.source_info.traceback)
    place = f"{frame.file_name}:{frame.start_line}:{frame.start_column + 1}: " if frame else ""
    name = equation.params["call_jaxpr"].jaxpr.debug_info.func_name
    raise CompileError(f"{place}error: cannot differentiate '{name}' by {cause}")


def _varied_rules(jaxpr: Any, orders: dict[Any, int]) -> set[str]:
    """The source of each custom_jvp that a derivative may pass through.

    `orders` says of an input how many derivatives are taken by it, and is extended to all values.
    """
    found = set()
    for equation in jaxpr.eqns:
        given = [orders.get(v, 0) if isinstance(v, core.Var) else 0 for v in equation.invars]
        order = max(given, default=0)
        if order and equation.primitive in _CUSTOM_CALLS:
            _check_rule(equation, order)
            found.add(_source_of(equation.params))
        else:
            for inner in _functions_of(equation):
                inputs = dict.fromkeys([*inner.constvars, *inner.invars], order)
                if equation.primitive.name in _CALLS and len(given) == len(inner.invars):
                    inputs.update(zip(inner.invars, given, strict=True))
                inputs.update((inner.invars[i], order + 1) for i in _own_variables(equation))
                found |= _varied_rules(inner, inputs)
        if equation.primitive is not ad_util.stop_gradient_p:
            orders.update(dict.fromkeys(equation.outvars, order))
    return found


def keep_derivative_rules(jaxpr: Any) -> Any:
    """A context manager, for lowering this jaxpr."""
    lower_custom_jvp = functools.partial(_lower_custom_jvp, _varied_rules(jaxpr, {}))
    rules = (
        *jax_primitives.CUSTOM_LOWERING_RULES,
        (ad_util.stop_gradient_p, lambda _, value: [_through_integers(value)]),
        (custom_derivatives.custom_jvp_call_p, lower_custom_jvp),
    )
    return Patcher((jax_primitives, "CUSTOM_LOWERING_RULES", rules))
