# The second tier's part that all devices share.
target_sources(qvmap_objects PRIVATE
  errand.c
  precompiled.c
  tier.c)
