include(Mlir)

add_library(qv_passes STATIC
  dialect/circuit_builder.c
  dialect/context.c
  dialect/ops.c
  dialect/text.c
  dialect/verify.c
  lower/entry.c
  lower/listing.c
  lower/lower.c
  support/array.c
  support/ir.c
  support/map.c
  support/window.c
  transforms/batch.c
  transforms/pipeline.c)
target_include_directories(qv_passes PUBLIC include PRIVATE .)
target_link_libraries(qv_passes PUBLIC qv_mlir qvmap_static)
