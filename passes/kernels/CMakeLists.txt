# The generator of the CPU's second tier. It reads the runtime's own description of a kernel.
add_library(qv_kernels STATIC
  flatten.c
  gates.c
  generate.c
  operands.c
  sweep.c
  taps.c
  values.c)
target_include_directories(qv_kernels PRIVATE .. ../../runtime/src)
target_link_libraries(qv_kernels PUBLIC qv_codegen)

if(QVMAP_TESTS)
  qv_add_test(kernels_test SOURCES tests/conformance_test.c tests/takeover_test.c
              LINK qv_kernels qv_mlir_shared qv_runtime_test_support qv_conformance_cases)
endif()
