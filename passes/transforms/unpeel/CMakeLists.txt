target_sources(qv_passes PRIVATE ../unpeel.c)
