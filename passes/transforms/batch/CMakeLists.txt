target_sources(qv_passes PRIVATE ../batch.c)
