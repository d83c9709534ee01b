target_sources(qv_passes PRIVATE ../stablehlo.c)
