"""Lifts the limits that Catalyst's tracer has for the sake of its own gradients.

It would decompose gates for the parameter-shift rule, and refuse variances, or probabilities with
diff_method="adjoint". qvmap takes every derivative by one method, which has none of those limits.
"""

from typing import Any

from catalyst import jax_primitives_utils, jax_tracer
from catalyst.api_extensions import differentiation
from catalyst.utils.patching import Patcher

_check_qnode = differentiation._check_qnode_against_grad_method


def _check_is_differentiable(qnode: Any, method: str, jaxpr: Any) -> None:
    if qnode.diff_method is None:
        _check_qnode(qnode, method, jaxpr)


def any_diff_method() -> Any:
    """A context manager, for tracing and lowering."""
    return Patcher(
        (jax_tracer, "_in_gradient_tracing", lambda qnode: None),
        (jax_primitives_utils, "_calculate_diff_method", lambda qnode, jaxpr: "adjoint"),
        (differentiation, "_check_qnode_against_grad_method", _check_is_differentiable),
    )
