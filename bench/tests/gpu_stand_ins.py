"""The host in a card's place, and peers that need no GPU."""

import numpy as np

from bench.engine import BUILD, Job
from bench.gpu.card import Card
from bench.gpu.engine import CardEngine, Site
from bench.gpu.fusion import fuse, partition
from bench.limits import Peaks


class Host(Card):
    name = "the host"
    device = "cpu"
    xp = np

    def wait(self):
        pass

    def release(self):
        pass

    def free_bytes(self):
        return 2**30

    def pinned(self, shape):
        return np.empty(shape)

    def download(self, array, out):
        out[:] = array

    def measure_peaks(self):
        return Peaks(1e12, 1e12)


SITE = Site(Host(), BUILD / "runtime")


def apply_as_custatevec(states, targets, matrices):
    """Matrices are column-major, and the first target is the lowest bit of their indices."""
    size = 2 ** len(targets)
    index = np.arange(states.shape[1])
    offsets = sum((np.arange(size) >> bit & 1) << target for bit, target in enumerate(targets))
    groups = index[index & offsets[-1] == 0, None] + offsets
    states[:, groups] = np.einsum(
        "rji,rgj->rgi", matrices.reshape(-1, size, size), states[:, groups]
    )


def fused_probabilities(circuit, table, width):
    states = np.zeros((len(table), 2**circuit.qubits), complex)
    states[:, 0] = 1
    for block in partition(circuit, width):
        apply_as_custatevec(states, block.qubits, fuse(np, block, table))
    return abs(states) ** 2


class Fused(CardEngine):
    def version(self):
        return "fused"

    def choices(self, circuit):
        return {"width": [9, 3]}

    def prepare(self, circuit, table, settings):
        if settings["width"] == 9:
            raise MemoryError
        out = fused_probabilities(circuit, table, settings["width"])
        return Job(lambda: None, lambda: out)


class Wrong(Fused):
    def prepare(self, circuit, table, settings):
        return super().prepare(circuit, table + 1e-6, settings)
