"""An intermediate tensor of a real contraction, by bucket elimination in NumPy."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bench.tensor.graphs import Case

Index: TypeAlias = tuple[int, int]  # a qubit and a layer
Tensor: TypeAlias = tuple[NDArray[Any], list[Index]]

CASE = Case("amplitude", nodes=52, layers=3)


def _network() -> list[Tensor]:
    """QAOA's amplitude of all zeros, up to a constant factor."""
    edges = CASE.edges
    tensors: list[Tensor] = []
    for layer, (gamma, beta) in enumerate(CASE.angles):
        phases = np.exp(1j * gamma * (1 - np.eye(2)))
        mixer = np.where(np.eye(2), np.cos(beta), 1j * np.sin(beta))
        tensors += [(phases, [(a, layer), (b, layer)]) for a, b in edges]
        for qubit in range(CASE.nodes):
            here, after = (qubit, layer), (qubit, layer + 1)
            tensors.append(
                (mixer, [here, after]) if layer + 1 < CASE.layers else (mixer[0], [here])
            )
    return tensors


def _next_bucket(tensors: list[Tensor]) -> list[Index]:
    """The index whose elimination joins the fewest others, and then its neighbours."""
    near: dict[Index, set[Index]] = {}
    for _, indices in tensors:
        for index in indices:
            near.setdefault(index, set()).update(indices)
    best = min(near, key=lambda i: (sum(len(near[i] - near[j]) for j in near[i]), len(near[i])))
    return [best, *sorted(near[best] - {best})]


def intermediate(least_rank: int) -> NDArray[Any]:
    """The first that has so many indices."""
    tensors = _network()
    while True:
        bucket = _next_bucket(tensors)
        product = np.ones((), np.complex128)
        for values, indices in sorted(tensors, key=lambda tensor: tensor[0].size):
            if bucket[0] in indices:
                ordered = values.transpose(np.argsort([bucket.index(i) for i in indices]))
                product = product * ordered.reshape([2 if i in indices else 1 for i in bucket])
        result: NDArray[Any] = product.sum(axis=0)
        if result.ndim >= least_rank:
            return result
        tensors = [tensor for tensor in tensors if bucket[0] not in tensor[1]]
        tensors.append((result, bucket[1:]))
