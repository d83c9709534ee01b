include(Mlir)

add_library(qv_passes STATIC
  dialect/circuit_builder.c
  dialect/circuit_module.c
  dialect/context.c
  dialect/ops.c
  dialect/text.c
  dialect/upstream.c
  dialect/verify.c
  dialect/verify_batch.c
  dialect/verify_circuit.c
  dialect/verify_derivatives.c
  dialect/verify_signature.c
  dialect/verify_tape.c
  lower/derivatives.c
  lower/entry.c
  lower/events.c
  lower/listing.c
  lower/lower.c
  lower/results.c
  support/array.c
  support/builder.c
  support/effects.c
  support/graph.c
  support/inline.c
  support/ir.c
  support/map.c
  support/near.c
  support/places.c
  support/types.c
  support/upstream.c
  support/window.c
  transforms/any_rows.c
  transforms/pipeline.c
  transforms/pipeline_text.c
  transforms/simplify.c
  transforms/simplify/algebra.c
  transforms/simplify/angles.c
  transforms/simplify/collapse.c
  transforms/simplify/conditions.c
  transforms/simplify/stages.c
  transforms/simplify/sums.c
  transforms/simplify/wires.c)
target_include_directories(qv_passes PUBLIC include PRIVATE .)
target_link_libraries(qv_passes PUBLIC qv_mlir qvmap_static)

foreach(folder batch bufferize differentiate scatter stablehlo unpeel)
  add_subdirectory(transforms/${folder})
endforeach()
add_subdirectory(codegen)
add_subdirectory(kernels)

qv_add_test(passes_test
  SOURCES tests/builder_test.c tests/dynamic_test.c tests/main.c tests/map_test.c
          tests/places_test.c tests/random_circuit.c tests/simplify_test.c tests/unitary.c
  LINK qv_passes qv_mlir_static)
if(QVMAP_TESTS)
  target_include_directories(passes_test PRIVATE .)
endif()
