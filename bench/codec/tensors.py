"""An intermediate tensor of a real contraction, by bucket elimination in NumPy."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Index: TypeAlias = tuple[int, int]  # a qubit and a layer
Tensor: TypeAlias = tuple[NDArray[Any], list[Index]]

NODES = 52
# The fixed angles for MaxCut on 3-regular graphs at p = 3.
GAMMAS, BETAS = (0.422, 0.798, 0.937), (0.609, 0.459, 0.235)


def _regular_graph() -> list[list[int]]:
    rng = np.random.default_rng(1)
    while True:
        edges: list[list[int]] = np.sort(rng.permutation(3 * NODES).reshape(-1, 2) // 3).tolist()
        if len({(a, b) for a, b in edges if a != b}) == len(edges):
            return edges


def _network() -> list[Tensor]:
    """QAOA's amplitude of all zeros, up to a constant factor."""
    edges = _regular_graph()
    tensors: list[Tensor] = []
    for layer, (gamma, beta) in enumerate(zip(GAMMAS, BETAS, strict=True)):
        phases = np.exp(1j * gamma * (1 - np.eye(2)))
        mixer = np.where(np.eye(2), np.cos(beta), 1j * np.sin(beta))
        tensors += [(phases, [(a, layer), (b, layer)]) for a, b in edges]
        for qubit in range(NODES):
            here, after = (qubit, layer), (qubit, layer + 1)
            tensors.append((mixer, [here, after]) if layer + 1 < len(BETAS) else (mixer[0], [here]))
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
