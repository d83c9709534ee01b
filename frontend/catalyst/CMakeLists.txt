# It rewrites MLIR, so it shares the passes' wrappers of the C API.
add_library(qv_catalyst STATIC
  differences.c emit.c flatten.c gates.c gradients.c import.c locations.c named_gates.c normalize.c
  observables.c quantum.c record.c results.c shots.c signatures.c subroutines.c support.c
  wide_gates.c)
target_include_directories(qv_catalyst PUBLIC ../include PRIVATE . ../../passes)
target_link_libraries(qv_catalyst PUBLIC qv_passes)

add_subdirectory(stage)
