target_sources(qv_passes PRIVATE
  ../bufferize.c
  access.c
  boundary.c
  box.c
  buffers.c
  carried.c
  coalesce.c
  functions.c
  interference.c
  lifetime.c
  retype.c)
