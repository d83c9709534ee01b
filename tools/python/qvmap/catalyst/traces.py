"""The traces that equal functions share, within one process."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

import jax
import pennylane as qml
from catalyst.tracing.type_signatures import split_static_args
from jax._src import ad_checkpoint, config, core

from .. import _cache, _core
from .fingerprint import Fingerprint

_Result = TypeVar("_Result")

_MAX_TRACES = 64
_MAX_BYTES = 64 << 20

# JAX remembers their bodies' traces by identity, so one may date from before a global changed.
_REMEMBERED = (jax.lax.scan_p, jax.lax.while_p, jax.lax.cond_p, ad_checkpoint.remat_p)


def _may_be_stale(item: Any) -> bool:
    match item:
        case core.ClosedJaxpr() | core.Jaxpr():
            return any(
                each.primitive in _REMEMBERED or _may_be_stale(list(each.params.values()))
                for each in item.eqns
            )
        case list() | tuple():
            return any(map(_may_be_stale, item))
    return False


def _nodes(tree: Any) -> Iterator[object]:
    """Equal pytrees may still differ in a key's type, or in what their classes' methods read."""
    yield tree.node_data()
    for child in tree.children():
        yield from _nodes(child)


def _key(function: Any, args: Any, kwargs: Any) -> tuple[Hashable | None, list[object]]:
    """Also gives the objects that must live as long as the key."""
    if qml.decomposition.enabled_graph():  # Its rules are in a registry that anyone can add to.
        return None, []
    try:
        dynamic, statics = split_static_args(args, function.compile_options.static_argnums)
        leaves, tree = jax.tree.flatten((tuple(dynamic), kwargs))
        fingerprint = Fingerprint((function, function._placement, tuple(statics), *_nodes(tree)))
        types = tuple(map(jax.api_util.shaped_abstractify, leaves))
        modes = config.trace_context(), qml.capture.enabled()  # type: ignore[no-untyped-call, unused-ignore]
        key = fingerprint.digest, tree, types, modes
        hash(key)
    except Exception:  # An object runs its own code to give its state, and tracing needs none.
        return None, []
    return key, fingerprint.pinned


def _evict() -> None:
    sizes = {key: size for key, (_, size, _) in _cache.traces.copy().items()}
    while len(sizes) > _MAX_TRACES or sum(sizes.values()) > _MAX_BYTES:
        oldest = next(iter(sizes))
        del sizes[oldest]
        _cache.traces.pop(oldest, None)


def find_or_trace(
    function: Any, args: Any, kwargs: Any, trace: Callable[[], tuple[_Result, int]]
) -> tuple[_Result, bool]:
    """What `trace` gives for a QJIT and these arguments, with its size in bytes, or gave for an
    equal one; and whether it was found. The caller holds the lock for tracing."""
    is_on = function._placement.get("cache", True) and _core.cache_is_on()
    key, pinned = _key(function, args, kwargs) if is_on else (None, [])
    found = _cache.traces.pop(key, None)
    result, size = found[:2] if found else trace()
    if not found and (_may_be_stale(function.jaxpr) or not function._options.get("cache", True)):
        key = None
    # A function that changes what it has captured must run each time.
    if found or (key is not None and _key(function, args, kwargs)[0] == key):
        _cache.traces[key] = result, size, pinned
        _evict()
    _cache.shared_traces += found is not None
    return result, found is not None
