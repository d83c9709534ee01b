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
  support/builder.c
  support/effects.c
  support/ir.c
  support/map.c
  support/window.c
  transforms/batch.c
  transforms/pipeline.c
  transforms/scatter.c
  transforms/scatter/affine.c
  transforms/scatter/combiner.c
  transforms/scatter/combiner_emit.c
  transforms/scatter/dimensions.c
  transforms/scatter/evaluate.c
  transforms/scatter/evaluate_arithmetic.c
  transforms/scatter/evaluate_layout.c
  transforms/scatter/lower_op.c
  transforms/scatter/table.c
  transforms/scatter/table_guard.c
  transforms/scatter/table_loop.c
  transforms/scatter/update.c
  transforms/simplify.c
  transforms/simplify/algebra.c
  transforms/simplify/angles.c
  transforms/simplify/sums.c
  transforms/simplify/wires.c)
target_include_directories(qv_passes PUBLIC include PRIVATE .)
target_link_libraries(qv_passes PUBLIC qv_mlir qvmap_static)

qv_add_test(passes_test
  SOURCES tests/builder_test.c tests/main.c tests/map_test.c tests/random_circuit.c
          tests/simplify_test.c tests/unitary.c
  LINK qv_passes)
if(QVMAP_TESTS)
  target_include_directories(passes_test PRIVATE .)
endif()
