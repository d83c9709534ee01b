"""The vmap experiments: Catalyst's programs, at each step of their lowering."""
