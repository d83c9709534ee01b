# The CPU's second tier.
target_sources(qvmap_objects PRIVATE
  costs.c
  foresee.c
  portfolio.c
  sketch.c
  sketch_format.c
  special.c)
