"""Who is timed on a GPU, and what is asked of qvmap at each size."""

from dataclasses import dataclass

from bench.contenders import Contender, Floor

OURS = Contender("qvmap-f64", "bench.gpu.engines.qvmap:Qvmap", "f64", is_peer=False)
OURS_F32 = Contender("qvmap-f32", "bench.gpu.engines.qvmap:Qvmap", "f32", is_peer=False)
PEERS = [
    Contender("custatevec", "bench.gpu.engines.custatevec:CuStateVec", "f64"),
    Contender("jax", "bench.gpu.engines.jax_vmap:JaxVmap", "f64"),
    Contender("tensorcircuit", "bench.gpu.engines.tensorcircuit:TensorCircuit", "f64"),
]


@dataclass(frozen=True)
class SizeClass:
    title: str
    floors: list[Floor]
    goal: Floor


def _size_class(title: str, custatevec: float, jax: float, goal: float) -> SizeClass:
    floors = [Floor(OURS.name, "custatevec", custatevec), Floor(OURS.name, "jax", jax)]
    return SizeClass(title, floors, Floor(OURS.name, "custatevec", goal))


SMALL = _size_class("Up to 12 qubits", custatevec=4, jax=25, goal=10)
LARGE = _size_class("Above 12 qubits", custatevec=1.5, jax=10, goal=4)


def size_class(qubits: int) -> SizeClass:
    return SMALL if qubits <= 12 else LARGE
