"""The benchmark on a GPU. It needs libqvmap alone, and no MLIR."""

import os

# By default JAX would take most of the card's memory from the others, at an import that starts it.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
