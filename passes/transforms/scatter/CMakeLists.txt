target_sources(qv_passes PRIVATE
  ../scatter.c
  affine.c
  combiner.c
  combiner_emit.c
  dimensions.c
  evaluate.c
  evaluate_arithmetic.c
  evaluate_layout.c
  lower_op.c
  table.c
  table_guard.c
  table_loop.c
  update.c)
