"""The benchmark of shots."""
