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


def layer(state: Any, matrices: Any) -> tuple[Any, None]:
    # A product acts on the lowest qubit, which then becomes the highest.
    for qubit in range(qubits):
        state = matrices[qubit] @ state.reshape(-1, 2).T
    return state.reshape(-1)[ring], None


def probabilities(row: Any) -> Any:
    y, z = row.reshape(4, qubits, 2).transpose(2, 0, 1) / 2
    c, s, down, up = jnp.cos(y), jnp.sin(y), jnp.exp(-1j * z), jnp.exp(1j * z)
    rz_ry = jnp.stack([c * down, -s * down, s * up, c * up], -1).reshape(4, qubits, 2, 2)
    state = jax.lax.scan(layer, (jnp.arange(2**qubits) == 0).astype(complex), rz_ry)[0]
    return state.real**2 + state.imag**2


np.save(out, jax.jit(jax.vmap(probabilities))(rows))
