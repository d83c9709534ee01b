target_sources(qv_passes PRIVATE
  ../batch.c
  absorb.c
  absorb_reshape.c
  absorb_transpose.c
  body.c
  callees.c
  carried.c
  chunks.c
  fission.c
  flatten.c
  hoist.c
  layout.c
  lift.c
  rows.c
  site.c
  views.c)
