# The GPU's conformance program runs these cases too.
add_library(qv_contraction_cases OBJECT EXCLUDE_FROM_ALL cases.c forest.c)
target_link_libraries(qv_contraction_cases PUBLIC qv_runtime_test_helpers)

if(NOT QVMAP_TESTS)
  return()
endif()

qv_add_test(runtime_contract_test SOURCES contract_test.c ../../host/tests/heap_watch.c
            LINK qv_runtime_test_support qv_contraction_cases)
foreach(function malloc calloc reallocarray posix_memalign)
  target_link_options(runtime_contract_test PRIVATE LINKER:--wrap=${function})
endforeach()

if(QV_HAS_CUDA)
  qv_add_test(cuda_contract_test SOURCES gpu_test.c forest.c ../../cuda/tests/fixture.c
              LINK qv_cuda_test_batch qv_runtime_test_support qv_cuda_mock)
  target_compile_definitions(cuda_contract_test PRIVATE MOCK_PATH="$<TARGET_FILE:qv_cuda_mock>")
endif()
