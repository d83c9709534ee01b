"""Who is timed on a GPU, and what is asked of qvmap in each case."""

from dataclasses import dataclass

from bench.cases import family
from bench.contenders import Contender, Floor
from bench.workloads import WORKLOADS

OURS = Contender("qvmap-f64", "bench.gpu.engines.qvmap:Qvmap", "f64", is_peer=False)
OURS_F32 = Contender("qvmap-f32", "bench.gpu.engines.qvmap:Qvmap", "f32", is_peer=False)
PEERS = [
    Contender("custatevec", "bench.gpu.engines.custatevec:CuStateVec", "f64"),
    Contender("jax", "bench.gpu.engines.jax_vmap:JaxVmap", "f64"),
    Contender("tensorcircuit", "bench.gpu.engines.tensorcircuit:TensorCircuit", "f64"),
]


@dataclass(frozen=True)
class CaseClass:
    title: str
    floors: list[Floor]
    goal: Floor


def _case_class(title: str, custatevec: float, jax: float, goal: float) -> CaseClass:
    floors = [Floor(OURS.name, "custatevec", custatevec), Floor(OURS.name, "jax", jax)]
    return CaseClass(title, floors, Floor(OURS.name, "custatevec", goal))


SMALL = _case_class("Workloads of up to 12 qubits", custatevec=4, jax=25, goal=10)
LARGE = _case_class("Larger workloads", custatevec=1.5, jax=10, goal=4)
OTHER = _case_class("Other circuits", custatevec=1, jax=1, goal=1)


def case_class(name: str, qubits: int) -> CaseClass:
    if family(name) not in WORKLOADS:
        return OTHER
    return SMALL if qubits <= 12 else LARGE
