target_sources(qv_catalyst PRIVATE stage.c)
