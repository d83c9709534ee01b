target_sources(qv_passes PRIVATE ../bufferize.c)
