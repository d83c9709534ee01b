"""The benchmark on a GPU. It needs libqvmap alone, and no MLIR."""
