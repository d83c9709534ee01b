# The bytes that programs are stored as.
target_sources(qvmap_objects PRIVATE
  checksum.c
  program_read.c
  program_write.c
  request_read.c
  request_write.c
  sink.c
  source.c)
