"""What a user of each tool would write for `hea`, each run as SCRIPT CIRCUIT TABLE OUT CACHE.

Catalyst and JAX keep the layers as a loop, which shortens their compiles.
"""
