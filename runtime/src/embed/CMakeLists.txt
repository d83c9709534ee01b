# What the object files of qopt hold, and what they call.
target_sources(qvmap_objects PRIVATE
  buffers.c
  circuit.c
  embedded.c
  image_check.c
  image_read.c
  image_write.c
  kernels.c
  module.c
  package.c
  script_check.c)
