import sys
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

_, table, out, cache = sys.argv[1:]
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_compilation_cache_dir", cache)
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
rows = np.load(table)
qubits = rows.shape[1] // 8

# The ring of CX, as the old index of each new one.
ring = np.arange(2**qubits)
for control in reversed(range(qubits)):
    ring ^= (ring >> control & 1) << (control + 1) % qubits


def turn(state: Any, angles: Any) -> tuple[Any, None]:
    """RY and RZ on the lowest qubit, which then becomes the highest."""
    c, s, phase = jnp.cos(angles[0] / 2), jnp.sin(angles[0] / 2), jnp.exp(0.5j * angles[1])
    zero, one = state[0::2], state[1::2]
    return jnp.concatenate([(c * zero - s * one) / phase, (s * zero + c * one) * phase]), None


def layer(state: Any, angles: Any) -> tuple[Any, None]:
    return jax.lax.scan(turn, state, angles)[0][ring], None


def probabilities(row: Any) -> Any:
    start = (jnp.arange(2**qubits) == 0).astype(complex)
    state = jax.lax.scan(layer, start, row.reshape(4, qubits, 2))[0]
    return state.real**2 + state.imag**2


np.save(out, jax.jit(jax.vmap(probabilities))(rows))
