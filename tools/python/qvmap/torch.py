"""Programs as differentiable functions of PyTorch's tensors."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

import qvmap
from qvmap import _bridge
from qvmap._differentiable import Differentiable

__all__ = ["function"]


class _Call(NamedTuple):
    run: qvmap.Function
    rows: int
    # The last tables are cotangents.
    cotangents: int = 0
    # Set if the results start with this function's values, which then have derivatives.
    of: Differentiable | None = None


class _Run(torch.autograd.Function):  # type: ignore[misc]
    """One batch. Derivatives are batches too, so that torch.func's transforms pass through them."""

    @staticmethod
    def forward(call: _Call, *tables: Any) -> tuple[Any, ...]:
        count = len(tables) - call.cotangents
        results = call.run(*tables[:count], cotangents=tables[count:], rows=call.rows)
        return tuple(map(torch.as_tensor, results))

    @staticmethod
    def setup_context(ctx: Any, inputs: Sequence[Any], output: Sequence[Any]) -> None:
        ctx.call, *tables = inputs
        ctx.has_jacobian = ctx.call.of is not None and len(output) > len(ctx.call.of.widths)
        ctx.save_for_backward(*tables, *output[-1:] * ctx.has_jacobian)
        ctx.save_for_forward(*tables)

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> tuple[Any, ...]:
        function, rows = _function_of(ctx), ctx.call.rows
        wanted = ctx.needs_input_grad[1:]
        # Under checkpointing they can be read only once.
        saved = ctx.saved_tensors
        tables, given = saved[: len(wanted)], cotangents[: len(function.widths)]
        wrt = _bridge.wanted_columns([table.shape[1] for table in tables], wanted)
        # With grad enabled a second derivative may follow, and must not see a constant.
        if ctx.has_jacobian and wrt == tuple(ctx.call.run.wrt) and not torch.is_grad_enabled():
            gradient = cotangents[0] * saved[-1][:, 0]
        elif any(map(torch._C._functorch.is_legacy_batchedtensor, given)):
            # These, of is_grads_batched=True, take only PyTorch's own operations.
            (jacobian,) = _Run.apply(_Call(function.jacobian(wrt), rows), *tables)
            pairs = zip(given, function.split_values(jacobian), strict=True)
            products = (c.unsqueeze(2) * part.conj().resolve_conj() for c, part in pairs)
            gradient = sum((p.real if p.is_complex() else p).sum(1) for p in products)
        else:
            (gradient,) = _Run.apply(_Call(function.vjp(wrt), rows, len(given)), *tables, *given)
        return None, *_bridge.split_gradient(gradient, [table.shape for table in tables], wanted)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Any) -> tuple[Any, ...]:
        function, rows, tables = _function_of(ctx), ctx.call.rows, ctx.saved_tensors
        wanted = [tangent is not None for tangent in tangents]
        wrt = _bridge.wanted_columns([table.shape[1] for table in tables], wanted)
        (jacobian,) = _Run.apply(_Call(function.jacobian(wrt), rows), *tables)
        joined = _bridge.join_tangents(torch, [t for t in tangents if t is not None], rows)
        products = function.split_values((jacobian * joined[:, None].to(jacobian.dtype)).sum(2))
        # Nothing reads the Jacobian's own tangent.
        return *products, *[jacobian.new_zeros(rows, *ctx.call.run.shapes[-1])] * ctx.has_jacobian

    @staticmethod
    def vmap(info: Any, axes: Sequence[Any], call: _Call, *tables: Any) -> tuple[Any, Any]:
        size = info.batch_size
        folded = _bridge.fold_axis(torch, tables, axes[1:], size, call.rows)
        results = _Run.apply(call._replace(rows=size * call.rows), *folded)
        return tuple(r.unflatten(0, (size, call.rows)) for r in results), (0,) * len(results)


def _function_of(ctx: Any) -> Differentiable:
    function: Differentiable | None = ctx.call.of
    if function is None:
        raise qvmap.UnsupportedError(_bridge.FIRST_ORDER_ONLY)
    return function


def _apply(dtype: Any, function: Differentiable, tables: Sequence[Any], rows: int) -> list[Any]:
    run = function.values
    wanted = [table.requires_grad and torch.is_grad_enabled() for table in tables]
    if any(wanted) and function.widths == [1]:
        # A single value's gradient comes with it, which saves the backward sweep its forward run.
        wrt = _bridge.wanted_columns([table.shape[1] for table in tables], wanted)
        run = function.jacobian(wrt, values=True)
    results = _Run.apply(_Call(run, rows, of=function), *tables)[: len(function.widths)]
    complex_dtype = torch.promote_types(dtype, torch.complex64)
    return [result.to(complex_dtype if result.is_complex() else dtype) for result in results]


# Pickles of `function`'s results name it.
def _call(bridge: _bridge.Bridge, /, *given: Any, initial_state: Any = None, **named: Any) -> Any:
    arrays, named = _bridge.by_name(given, named)
    tensors = [a for a in (*arrays, *named.values(), initial_state) if torch.is_tensor(a)]
    device = next((t.device for t in tensors if t.device.type != "cpu"), None)
    floats = [t.dtype.to_real() for t in tensors if t.is_floating_point() or t.is_complex()]
    dtype = functools.reduce(torch.promote_types, floats) if floats else torch.float64

    def real(name: str, value: Any) -> Any:
        _bridge.refuse_complex(name, _bridge.convert(name, torch.as_tensor, value).is_complex())
        return torch.as_tensor(value, dtype=torch.float64, device=device)

    if initial_state is not None:
        to_state = functools.partial(torch.as_tensor, dtype=torch.complex128, device=device)
        initial_state = _bridge.convert("initial_state", to_state, initial_state)
    return bridge.call(
        torch,
        functools.partial(_apply, dtype),
        [real(f"argument {index + 1}", array) for index, array in enumerate(arrays)],
        {name: real(name, value) for name, value in named.items()},
        initial_state,
    )


def function(program: Any, measurements: Any = None) -> Callable[..., Any]:
    """A function from a program's inputs to its results for autograd and torch.func.

    `program` is a Program, or what qvmap.compile takes. `measurements` is an observable or a list
    of them; or a Probs (the default), Expval, Variance or State; or a list of those, for a tuple.

    The function takes tensors whose last axes, side by side, hold the inputs, or the inputs by
    name, and `initial_state=`. All other axes broadcast, and are one batch. The results have the
    arguments' device and precision.
    """
    return functools.partial(_call, _bridge.Bridge(program, measurements))
