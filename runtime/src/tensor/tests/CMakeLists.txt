# The GPU's conformance program runs these cases too.
add_library(qv_tensor_cases OBJECT EXCLUDE_FROM_ALL cases.c)
target_link_libraries(qv_tensor_cases PUBLIC qv_runtime_test_helpers)

if(NOT QVMAP_TESTS)
  return()
endif()

qv_add_test(runtime_tensor_test SOURCES tensor_test.c qaoa.c ../../host/tests/heap_watch.c
            LINK qv_runtime_test_support)
foreach(function malloc calloc reallocarray posix_memalign)
  target_link_options(runtime_tensor_test PRIVATE LINKER:--wrap=${function})
endforeach()
qv_add_test(runtime_tensor_conformance_test SOURCES ../../../tests/conformance_test.c
            LINK qv_runtime_test_support qv_conformance_cases qv_tensor_cases)
target_compile_definitions(runtime_tensor_conformance_test PRIVATE TEST_CASES=tensor_cases)
qv_add_test(runtime_tensor_compression_test SOURCES compression_test.c qaoa.c
            LINK qv_runtime_test_support)
qv_add_test(runtime_tensor_order_test SOURCES order_test.c LINK qv_runtime_test_support)
