target_sources(qv_passes PRIVATE
  ../differentiate.c
  adjoints.c
  branches.c
  circuits.c
  layout.c
  loops.c
  nest.c
  product.c
  prune.c
  reverse.c
  scalar.c
  stacks.c
  structured.c
  unfold.c
  varied.c)
