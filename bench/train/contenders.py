"""Who is timed, the settings to try for each, and the goals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bench.contenders import Contender, Floor

QUBITS = [4, 8, 12, 16]
ROWS = 256


@dataclass(frozen=True)
class Trainer(Contender):
    """`engine` names a function from a circuit and settings to a Step."""

    # As for Engine.choices. "openmp" is "all" or "one" of the threads.
    choices: Mapping[str, Sequence[int | str]] = field(default_factory=dict)
    # For one that compiles for a number of rows: the most amplitudes that all of them may have.
    call_amplitudes: int | None = None
    # The new processes in which each setting's first result is timed.
    starts: int = 1


_ENGINES = "bench.train.engines"

QVMAP = Trainer("qvmap", f"{_ENGINES}.qvmap:value_and_grad", "f64", is_peer=False, starts=5)
FORWARD = Trainer(
    "value alone", f"{_ENGINES}.qvmap:value_alone", "f64", is_peer=False, has_gradients=False
)
DEVICE = Trainer("qvmap.qubit", f"{_ENGINES}.pennylane:on_qvmap", "f64", is_peer=False)
LIGHTNING = Trainer(
    "lightning.qubit",
    f"{_ENGINES}.pennylane:on_lightning",
    "f64",
    choices={"calls": ["rows", "broadcast"], "openmp": ["one", "all"]},
)
TENSORCIRCUIT = Trainer(
    "TensorCircuit-NG",
    f"{_ENGINES}.tensorcircuit:value_and_grad",
    "f64",
    environment="tensorcircuit",
    choices={"contractor": ["greedy", "plain-experimental"], "layers": ["scan", "unrolled"]},
    # Backpropagation keeps a state for each contraction: too much for 256 rows of 16 qubits.
    call_amplitudes=2**18,
)

# The first one's results are the reference for all the others.
TRAINERS = [QVMAP, FORWARD, DEVICE, LIGHTNING, TENSORCIRCUIT]

THROUGH_PENNYLANE = Floor(DEVICE.name, LIGHTNING.name, 10)
WARM = Floor(QVMAP.name, TENSORCIRCUIT.name, 3)
FIRST_RESULT = Floor(QVMAP.name, TENSORCIRCUIT.name, 100)
MOST_OVER_FORWARD = 4
