"""Makes each call run the code that was traced for it.

Catalyst lowers a QNode or a differentiated function once, and uses that for its later calls, even
those with other shapes, keywords, operators or static values. Here calls share only equal code.
They must share that, or the first row of a vmap would not join the others.
"""

from collections.abc import Callable, Hashable
from typing import Any

import jax
import numpy as np
import pennylane as qml
from catalyst import jax_primitives_utils
from catalyst.api_extensions import differentiation
from catalyst.utils.patching import Patcher
from jax._src import core, linear_util

from .statics import static_key

_wrap_callable = differentiation.wrap_callable


def _code(jaxpr: Any) -> Hashable:
    numbers: dict[Any, int] = {}

    def value(each: Any) -> Hashable:
        if isinstance(each, core.Literal):
            return _content(np.asarray(each.val, each.aval.dtype))
        return numbers.setdefault(each, len(numbers)) if isinstance(each, core.Var) else each

    def typed(each: Any) -> tuple[Any, ...]:
        extents = tuple(map(value, getattr(each.aval, "shape", ())))
        return value(each), getattr(each.aval, "dtype", type(each.aval)), extents

    inputs = tuple(map(typed, [*jaxpr.constvars, *jaxpr.invars]))
    equations = tuple(
        (e.primitive, _content(e.params), *map(value, e.invars), *map(value, e.outvars))
        for e in jaxpr.eqns
    )
    return inputs, equations, tuple(map(value, jaxpr.outvars))


def _content(item: Any) -> Hashable:
    """Equal for two traces of the same code, whose objects are all new."""
    match item:
        case core.ClosedJaxpr():
            return _code(item.jaxpr), _content(item.consts)
        case core.Jaxpr():
            return _code(item)
        case core.Tracer():  # its value is an operand
            return None
        case jax.Array() if jax.dtypes.issubdtype(item.dtype, jax.dtypes.prng_key):
            return _content(jax.random.key_data(item))
        case np.ndarray() | jax.Array():
            return item.dtype, item.shape, np.asarray(item).tobytes()
        case dict():
            return _content(list(item.items()))
        case list() | tuple():
            return tuple(map(_content, item))
        case linear_util.WrappedFun():
            return item.debug_info.func_src_info  # type: ignore[no-any-return, unused-ignore]
    if callable(item):  # its code stands beside it
        return getattr(item, "__name__", None)
    try:
        return hash(item), static_key(item)
    except TypeError:
        return repr(item)


def _by_content(get_or_create: Callable[..., Any]) -> Callable[..., Any]:
    def keyed(context: Any, function: Any, jaxpr: Any, pipelines: Any, metadata: Any = None) -> Any:
        key = *(metadata or ()), _content(jaxpr)
        return get_or_create(context, function, jaxpr, pipelines, metadata=key)

    return keyed


def _wrap_qnodes_too(function: Any) -> Any:
    """A derivative takes its function's operands to be its own. A QNode's differ where the
    function around it has static arguments, whose positions Catalyst applies to the QNode too."""
    wrapped = _wrap_callable(function)
    if not isinstance(wrapped, qml.QNode):
        return wrapped

    def call(*args: Any, **kwargs: Any) -> Any:
        return wrapped(*args, **kwargs)

    call.__name__ = wrapped.__name__
    return _wrap_callable(call)


def own_callees() -> Any:
    """A context manager, for tracing and lowering."""
    utils = jax_primitives_utils
    return Patcher(
        (utils, "get_or_create_funcop", _by_content(utils.get_or_create_funcop)),
        (utils, "get_or_create_qnode_funcop", _by_content(utils.get_or_create_qnode_funcop)),
        (differentiation, "wrap_callable", _wrap_qnodes_too),
    )
