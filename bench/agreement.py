"""Whether a contender computed what qvmap did."""

import numpy as np

from bench.engine import Precision, Probabilities

# On a row's summed absolute differences. A limit on each entry would pass anything at 24 qubits,
# where a typical probability is below f32's rounding error of 1.
TOLERANCES: dict[Precision, float] = {"f64": 1e-10, "f32": 1e-4}
# Beyond this many gates they grow in proportion, as rounding does.
_GATES = 1000


def check_agreement(
    found: Probabilities, expected: Probabilities, precision: Precision, gates: int = 0
) -> float:
    """The worst row's distance. Raises ValueError if that is not within the tolerance."""
    if found.shape != expected.shape:
        raise ValueError(f"results have the shape {found.shape}, not {expected.shape}")
    distances = np.abs(found - expected).sum(axis=1)
    worst = int(distances.argmax())  # the first NaN, if there is one
    if not distances[worst] <= TOLERANCES[precision] * max(1, gates / _GATES):
        raise ValueError(f"row {worst} is {distances[worst]:.2g} away from qvmap's in f64")
    return float(distances[worst])
